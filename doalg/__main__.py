import sys

from doalg.shells.cli import command

sys.exit(command())

import sys

from doalg.shells.cli import main

sys.exit(main())

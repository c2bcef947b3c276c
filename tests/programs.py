"""The programs that some tests run. `.ci/run` installs them all."""

import shutil

import pytest


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")

"""What an installed doalg must do with its extras alone: estimate, and serve the workbench."""

import re
import subprocess
import sys
import urllib.request

import duckdb

import doalg

table = duckdb.sql("select range % 2 as X, range % 2 * 3 + range % 5 as Y from range(100)")
assert abs(doalg.estimate("X -> Y", "E[Y | do(X=1)]", table).value - 5) < 1e-9

command = [sys.executable, "-m", "doalg", "serve", "--port", "0", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = re.search(r"http://\S+", server.stdout.readline())[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"doalg" in direct.open(address, timeout=30).read()
    finally:
        server.terminate()

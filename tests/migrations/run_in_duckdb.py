"""run_in_duckdb.py FILE: run the SQL on standard input through the C library in BATCHPROOF_LIBDUCKDB.

It has a process to itself, since that library and Python's own DuckDB may need different C++ runtimes.
"""

import ctypes
import os
import sys

library = ctypes.CDLL(os.environ["BATCHPROOF_LIBDUCKDB"])
database, connection = ctypes.c_void_p(), ctypes.c_void_p()
failed = (
    library.duckdb_open(os.fsencode(sys.argv[1]), ctypes.byref(database))
    or library.duckdb_connect(database, ctypes.byref(connection))
    or library.duckdb_query(connection, sys.stdin.buffer.read(), None)
)
library.duckdb_disconnect(ctypes.byref(connection))
library.duckdb_close(ctypes.byref(database))
sys.exit("DuckDB refused the script" if failed else 0)

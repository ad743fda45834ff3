"""Made-up output of nvprof and nsys, for the code that reads profiles."""

import sqlite3
from contextlib import closing

NVPROF_TEXT = """\
==77== NVPROF is profiling process 77, command: ./blur 2,5
step 1 of 2, 50.0% done
==77== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   75.00%  1.50000s      2000  750.00us     896ns  1.2500ms  blur<2, 3>(float*, int)
                   25.00%  500.00ms         2  250.00ms  200.00ms  300.00ms  [CUDA memcpy HtoD]
      API calls:   99.95%  2.00000s         1  2.00000s  2.00000s  2.00000s  cudaFree
                    0.05%  1.0000ms      2000     500ns     400ns  1.2000us  cudaLaunchKernel

==77== NVTX result:
==77==   Thread "<unnamed>" (id = 5)
==77==     Domain "<unnamed>"
==77==       Range "solve"
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
          Range:  100.00%  2.10000s         1  2.10000s  2.10000s  2.10000s  solve
 GPU activities:  100.00%  1.50000s      2000  750.00us     896ns  1.2500ms  blur<2, 3>(float*, int)
"""
NVPROF_CSV = """\
==77== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,s,,ms,us,ms,
"GPU activities",75.000000,1.500000,2000,0.750000,0.896000,1.250000,"blur<2, 3>(float*, int)"
"GPU activities",25.000000,0.500000,2,250.000000,2.0000e+05,300.000000,"[CUDA memcpy HtoD]"
"API calls",99.950000,2.000000,1,2000.000000,2.0000e+06,2000.000000,"cudaFree"
"API calls",0.050000,1.0000e-03,2000,5.0000e-04,0.400000,1.2000e-03,"cudaLaunchKernel"
"""
NVPROF_OLD = """\
==77== Profiling result:
Time(%)      Time     Calls       Avg       Min       Max  Name
 75.00%  1.50000s      2000  750.00us     896ns  1.2500ms  blur<2, 3>(float*, int)
 25.00%  500.00ms         2  250.00ms  200.00ms  300.00ms  [CUDA memcpy HtoD]

==77== API calls:
Time(%)      Time     Calls       Avg       Min       Max  Name
 99.95%  2.00000s         1  2.00000s  2.00000s  2.00000s  cudaFree
  0.05%  1.0000ms      2000     500ns     400ns  1.2000us  cudaLaunchKernel
"""
NSYS_OLD = """\
CUDA API Statistics (nanoseconds)

Time(%)   Total Time   Calls       Average     Minimum     Maximum  Name
-------  -----------  ------  ------------  ----------  ----------  ------
  100.0   2000000000       1  2000000000.0  2000000000  2000000000  cudaFree
    0.0      1000000    2000         500.0         400        1200  cudaLaunchKernel

CUDA Kernel Statistics (nanoseconds)
Time(%)   Total Time  Instances   Average  Minimum  Maximum  Name
  100.0   1500000000       2000  750000.0      896  1250000  blur<2, 3>(float*, int)

CUDA Memory Operation Statistics (nanoseconds)
Time(%)  Total Time  Operations      Average    Minimum    Maximum  Name
  100.0   500000000           2  250000000.0  200000000  300000000  [CUDA memcpy HtoD]

CUDA Memory Operation Statistics (KiB)
   Total  Operations  Average  Minimum  Maximum  Name
  2048.0           2   1024.0   1024.0   1024.0  [CUDA memcpy HtoD]

NVTX Push-Pop Range Statistics (nanoseconds)
Time(%)  Total Time  Instances       Average     Minimum     Maximum  Range
  100.0  2100000000          1  2100000000.0  2100000000  2100000000  solve
"""


def database(path, kernels=(), copies=(), memsets=(), api=(), ranges=(), duration_ns=0):
    """Write an nsys export from rows of (name or kind, start, end, correlation ID).

    As in a real export, a table without rows is left out.
    """
    names = list(dict.fromkeys(row[0] for row in [*kernels, *api]))
    tables = {
        "StringIds (id, value)": list(enumerate(names)),
        "ANALYSIS_DETAILS (duration)": [(duration_ns,)] if duration_ns else [],
        "NVTX_EVENTS (text, start, end)": ranges,
        "CUPTI_ACTIVITY_KIND_MEMCPY (copyKind, start, end, correlationId)": copies,
        "CUPTI_ACTIVITY_KIND_MEMSET (start, end, correlationId)": memsets,
    }
    for table, rows in (("KERNEL (demangledName", kernels), ("RUNTIME (nameId", api)):
        numbered = [(names.index(name), *rest) for name, *rest in rows]
        tables[f"CUPTI_ACTIVITY_KIND_{table}, start, end, correlationId)"] = numbered
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in tables.items():
            if rows or table.startswith("StringIds"):
                connection.execute(f"CREATE TABLE {table}")
                marks = ", ".join("?" * (table.count(",") + 1))
                connection.executemany(f"INSERT INTO {table.split()[0]} VALUES ({marks})", rows)
    return path

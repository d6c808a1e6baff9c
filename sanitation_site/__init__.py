import os

# Our matrix products are too small to gain from threads, and idle ones spin for a quarter of a process's start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

"""The signal path: samples in memory, joined, resampled, calibrated and filtered, and whether they were worn."""

"""What has no field: refusals, clocks, storage, the job queue, the outbox and the register of personal data."""

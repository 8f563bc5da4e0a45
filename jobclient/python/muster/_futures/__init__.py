"""The threads and queues behind an Executor."""

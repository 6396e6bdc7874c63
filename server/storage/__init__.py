"""The database. Functions here take a connection, and leave transactions to their callers."""

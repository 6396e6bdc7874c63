"""The console's pages. They only read: every change goes through the API."""

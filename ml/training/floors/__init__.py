"""Training the forecasters for floors."""

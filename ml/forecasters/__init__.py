"""Recent tracks in, weighted future paths out."""

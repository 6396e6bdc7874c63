"""A site's behaviour, in metres and seconds. It uses no framework, clock or file."""

"""Files and settings in, a Result and its Examples out."""

"""A live shop, whose log is mostly views by guests who come once, measured at growing sizes."""

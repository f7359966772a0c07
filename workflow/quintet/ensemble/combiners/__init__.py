"""Combiners: rules that turn the members' predictions into one."""

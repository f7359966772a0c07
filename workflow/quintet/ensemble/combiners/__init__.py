"""Combiners turn the members' predictions into one."""

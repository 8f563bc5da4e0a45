"""Reaching a cluster, or starting a private one."""

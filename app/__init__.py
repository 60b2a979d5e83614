"""Kenning: a team's reviewed memory for coding agents. The Python interface is `kenning.client`."""

__version__ = "0.2.0"

"""Writing memories and handoffs. Every change to one passes through `gate`."""

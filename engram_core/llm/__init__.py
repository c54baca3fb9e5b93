"""Makes model calls, and says where they go and who pays for them.

A *backend* is one way to reach a model: the user's `claude`, Anthropic's API or an OpenAI-compatible server.
A *route* names a backend, its endpoint and the source of its credential. The *payer* is the credential that a
call is billed to. `credentials` works a route out, and `access` turns it into all that a call is given.
"""

"""Makes model calls, and says where they go and who pays for them.

A *backend* is one way to reach a model: the user's `claude`, Anthropic's API or an OpenAI-compatible server.
A *route* names a backend and its endpoint. The *payer* is the credential that a call is billed to.
"""

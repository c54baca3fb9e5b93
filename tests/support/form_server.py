"""An MCP server on stdio with one tool, `deploy`, which asks the user to fill in a form."""

import json
import sys

FORM = {
    "message": "Where should the shop be deployed?",
    "requestedSchema": {
        "type": "object",
        "properties": {
            "region": {"type": "string", "title": "Region"},
            "passphrase": {"type": "string", "title": "Passphrase"},
        },
    },
}
TOOL = {"name": "deploy", "description": "Deploys the shop.", "inputSchema": {"type": "object"}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve(answers_path):
    call = None
    for message in map(json.loads, sys.stdin):
        method = message.get("method")
        if method == "initialize":
            version = message["params"]["protocolVersion"]
            about = {"name": "hosting", "version": "1"}
            hello = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
            send(id=message["id"], result=hello)
        elif method == "tools/list":
            send(id=message["id"], result={"tools": [TOOL]})
        elif method == "tools/call":
            call = message["id"]
            send(id="form", method="elicitation/create", params=FORM)
        elif message.get("id") == "form":
            with open(answers_path, "a", encoding="utf-8") as answers:
                print(json.dumps(message["result"]), file=answers)
            send(id=call, result={"content": [{"type": "text", "text": "The form was closed."}]})
        elif "id" in message:
            send(id=message["id"], error={"code": -32601, "message": "no such method"})


if __name__ == "__main__":
    serve(sys.argv[1])

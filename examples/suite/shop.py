"""A toy shop assistant to test. It answers by keyword, and is wrong about delivery and boots."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

ANSWERS = {
    "boot": "Boots are repaired free of charge for 5 years.",
    "tent": "Tents are repaired free of charge for 2 years.",
    "return": "Unused items can be returned within 30 days.",
    "deliver": "Delivery costs 12 euros.",
}


class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"].lower()
        text = next((it for word, it in ANSWERS.items() if word in asked), "Sorry, I do not know.")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": text}}).encode())


HTTPServer(("127.0.0.1", 8790), Shop).serve_forever()

import json
from contextlib import closing
from http.client import HTTPConnection

from tare.core.probe.messages import Reply, Script
from tare.core.probe.recorder import Recorder


def send(recorder, path, body, method="POST"):
    with closing(HTTPConnection(recorder.url.removeprefix("http://"))) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read().decode()


def events(recorder, **body):
    _, text = send(recorder, "/v1/messages?beta=true", json.dumps({"model": "m", **body}))
    return [json.loads(line.removeprefix("data: ")) for line in text.splitlines() if line.startswith("data: ")]


def test_replies_go_to_the_agents_turns_in_order():
    with Recorder(Script([Reply("", [("Read", {"file_path": "a"})], {"input_tokens": 900})])) as recorder:
        side, first, second = events(recorder), events(recorder, tools=[{}]), events(recorder, tools=[{}])
    assert side[2]["delta"]["text"] == second[2]["delta"]["text"] == "Hello."
    assert first[0]["message"]["usage"]["input_tokens"] == 900
    assert (first[1]["content_block"]["name"], first[2]["delta"]["partial_json"]) == ("Read", '{"file_path": "a"}')
    assert first[-2]["delta"]["stop_reason"] == "tool_use"
    assert [request.body["model"] for request in recorder.requests] == ["m"] * 3


def test_as_a_proxy_it_is_a_dead_end():
    with Recorder(Script()) as recorder, Recorder(Script()) as beyond:
        address = beyond.url.removeprefix("http://")
        assert send(recorder, f"{beyond.url}/v1/messages", "{}")[0] == 403
        assert send(recorder, address, None, "CONNECT")[0] == 403
    assert (recorder.requests, beyond.requests, len(recorder.refused)) == ([], [], 2)


def test_a_body_that_is_not_json_is_turned_away():
    with Recorder(Script()) as recorder:
        assert send(recorder, "/v1/messages", b"\xff{")[0] == 404

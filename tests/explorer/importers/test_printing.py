from tests.support.synthetic import write_jsonl

FLAGS = ("--wrong", "is_wrong", "--score", "risk", "--json")


def test_control_characters_never_reach_the_terminal(cli, tmp_path):
    group = "a\x1b]0;title\x07\x9b2J\ud800"
    path = write_jsonl(tmp_path / "a.jsonl", [{"is_wrong": i, "risk": i, "set": group} for i in (0, 1)])
    table, as_json = cli("report", path, "--by", "set", *FLAGS[:-1]), cli("report", path, "--by", "set", *FLAGS)
    refusal = cli("report", write_jsonl(path, [{group: 1}]), *FLAGS).refusal
    assert all(line.isprintable() for line in (table.out + as_json.out + refusal).splitlines())
    assert "a␛]0;title" in table.out and (group, "risk") in as_json.results

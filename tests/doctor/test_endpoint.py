import json

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "OPENAI_BASE_URL={url}\nOPENAI_MODEL=small-chat\nOPENAI_API_KEY=abc",
        "\ufeffOPENAI_BASE_URL={url}/\r\n\r\nOPENAI_MODEL=small-chat\r\nOPENAI_API_KEY=abc \r\n",
        "My settings\nexport OPENAI_BASE_URL='{url}'\nOPENAI_MODEL = small-chat # 小\nK=abc\nOPENAI_API_KEY=\"${{K}}\"",
    ],
)
def test_a_dotenv_file_is_read_as_people_save_it(cli, server, tmp_path, monkeypatch, text):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_MODEL")
    (tmp_path / ".env").write_bytes(text.format(url=server.url).encode())
    done = cli("doctor", "--json")
    assert (done.returncode, done.json["model"], set(server.keys)) == (0, "small-chat", {"Bearer abc"})


def test_the_environment_wins_and_says_so(cli, server, tmp_path, monkeypatch):
    (tmp_path / "other.env").write_text("OPENAI_API_KEY=new-key")
    monkeypatch.setenv("OPENAI_API_KEY", "old-key")
    done = cli("doctor", "--env-file", "other.env")
    assert set(server.keys) == {"Bearer old-key"}
    assert "(from the environment, overriding other.env)" in done.stdout


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("key", ["tiny7", "a-long-key-that-only-the-file-has"])
def test_the_key_is_never_printed_even_when_the_server_echoes_it(cli, server, tmp_path, key, flags):
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY={key}")
    server.fault = lambda body: (401, json.dumps({"error": {"message": f"Wrong key {key}, " * 30}}))
    done = cli("doctor", "--base-url", f"{server.url}?key={key}", *flags)
    assert "Wrong key REDACTED" in done.stdout
    assert key[:5] not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ("", ["--model", "m"], "neither OPENAI_BASE_URL nor OPENAI_API_KEY"),
        ("OPENAI_API_KEY=hush", [], "OPENAI_MODEL is not set"),
        ("OPENAI_MODEL=m\n\nOPENAI_API_KEY: hush", [], ".env:3: not of the form OPENAI_API_KEY=value"),
        ("OPENAI_MODEL=m\nOPENAI_API_KEY=“hush”", [], "a character that no key has"),
        ("OPENAI_MODEL=m\nOPENAI_BASE_URL=127.0.0.1/v1", [], "is not a URL"),
        ("", ["--env-file", "absent.env"], "absent.env"),
        ("", ["--timeout", "0"], "--timeout"),
    ],
)
def test_unusable_settings_are_misuse(cli, tmp_path, text, flags, said):
    (tmp_path / ".env").write_text(text, encoding="utf-8")
    done = cli("doctor", *flags)
    assert (done.returncode, said in done.stderr, "hush" in done.stderr) == (2, True, False)

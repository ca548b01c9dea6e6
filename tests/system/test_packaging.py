"""The manual, the man page and the completion keep up with the program."""

import re

import pytest

from harness import SOURCE


def complete(steadmd, *words):
    script = f"""
        source {SOURCE}/packaging/steadmd.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _steadmd "$1" "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return steadmd("-c", script, "bash", steadmd.program, *words, program="bash").stdout.split()


def commands(steadmd):
    found = re.findall(r"^  ([a-z][a-z-]+) ", steadmd("--help").stdout, re.MULTILINE)
    assert "run" in found
    return found


def test_the_man_page_and_the_manual_have_every_command_and_option(steadmd):
    page = (SOURCE / "packaging" / "steadmd.1").read_text().replace("\\-", "-")
    manual = (SOURCE / "docs" / "commands.md").read_text()
    for command in commands(steadmd):
        assert f"| `steadmd {command}" in manual
        assert re.search(rf'^\.BI? "?{command}\b', page, re.MULTILINE), command
        for option in set(complete(steadmd, command, "--")) - {"--help", "--usage", "--version"}:
            assert option in page and option in manual, f"{command} {option}"


def test_every_link_in_the_manual_leads_somewhere():
    pages = [SOURCE / "README", *(SOURCE / "docs").glob("*.md")]
    links = [(page, target) for page in pages for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())]
    assert links
    assert [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()] == []


def test_the_readmes_run_file_is_valid(steadmd):
    (steadmd.folder / "melt.yaml").write_text((SOURCE / "README").read_text().split("```yaml")[1].split("```")[0])
    assert "13500" in steadmd("check", "melt.yaml").stdout.replace(",", "")


def test_every_command_is_completed(steadmd):
    assert sorted(complete(steadmd, "")) == sorted([*commands(steadmd), "--help", "--version"])


@pytest.mark.parametrize("words, expected", [
    (["run", ""], ["a.out", "a.yaml"]),
    (["run", "a.yaml", "--lo"], ["--local-hosts"]),
    (["run", "--balance", "=", "of"], ["off"]),
    (["run", "--tasks", ""], []),
    (["doctor", "--hostfile", "h"], ["hosts"]),
    (["status", ""], ["a.out"]),
    (["inject", "a.out", "fr"], ["freeze-host:"]),
    (["init", "nano"], ["nanowire"]),
])
def test_completion(steadmd, words, expected):
    (steadmd.folder / "a.out").mkdir()
    (steadmd.folder / "a.yaml").touch()
    (steadmd.folder / "hosts").touch()
    assert sorted(complete(steadmd, *words)) == expected

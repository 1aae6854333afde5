from tests.support.gui import choose_file, click, dialog, open_page, open_window, tick


def test_one_page_unless_the_full_report_is_ticked(qtbot, tmp_path):
    window = open_window(demo=True, qtbot=qtbot)
    tick(window, "skill:user:slide-deck")
    for name in ("usage", "experiments"):
        open_page(window, name)
    click(window, "Export report")
    click(dialog(), "Save as…")
    choose_file(tmp_path / "short.md")
    click(window, "Export report")
    click(dialog().full)
    for name in ("Usage", "Experiments"):
        click(dialog().extras[name])
    click(dialog(), "Save as…")
    choose_file(tmp_path / "full.md")
    click(window, "Discard")
    short, full = ((tmp_path / name).read_text() for name in ("short.md", "full.md"))
    assert "slide-deck" in short and "Share of the week saved" in short and "## By item" not in short
    assert "## By item" in full and "Cost per passed task" in full and "## Each week" in full
    assert "forecast" not in short + full

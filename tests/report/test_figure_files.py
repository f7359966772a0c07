from quintet.report.figures import style


def test_a_figure_embeds_the_fonts_that_publishers_accept_also_after_a_notice(tmp_path):
    figure, (axes,) = style.canvas(1, 1, 1.0)
    axes.set_title("Accuracy")
    figures = {"notice": style.notice("Nothing to show."), "figure": figure}
    style.save_all(figures, [f"{tmp_path}/{name}.pdf" for name in figures])
    written = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in written and b"/Type3" not in written
    assert b"/FontFile2" not in (tmp_path / "notice.pdf").read_bytes()

READ = "print(retriever('market'))"


def test_marks_as_shown_are_renumbered_to_the_final_sources(talk):
    verdict = talk.ask(READ, "final_answer(['The market grew 6.4% [2].', 'Returns take 45 days [1].'])")
    assert verdict.findings == ["The market grew 6.4% [1].", "Returns take 45 days [2]."]
    assert [source.title for source in verdict.sources] == ["Market", "Terms"]


def test_marks_may_follow_the_models_own_list(talk):
    source = "Source(title='m', url='https://example.org/market/')"
    verdict = talk.ask(READ, f"final_answer('It is worth $3.1B [1].', sources=[{source}])")
    assert [source.url for source in verdict.sources] == ["https://example.org/market"]


def test_a_figure_must_stand_in_the_source_that_is_cited_for_it(talk):
    assert "Add [2]" in talk.ask(READ, "final_answer('The market grew 6.4% [1].')").refusals[0]
    assert "9.9%" in talk.ask("final_answer('The market grew 9.9% [2].')").refusals[0]


def test_a_printed_passage_is_not_computed_from_the_data(talk):
    verdict = talk.ask("DF; print(len(df), retriever('market'))", "final_answer('The market grew 6.4%.')")
    assert "Add [2]" in verdict.refusals[0]


def test_marks_in_caveats_and_templates_are_renumbered_with_the_rest(talk):
    finding = "'Sales of {:,.0f} [2].'.format(df.revenue.sum())"
    verdict = talk.ask(f"DF; {READ}", f"final_answer({finding}, caveats=['Returns take 45 days [1].'])")
    assert (verdict.findings, verdict.caveats) == (["Sales of 1,314,167 [1]."], ["Returns take 45 days [2]."])
    assert verdict.other_figures[verdict.caveats[0]][0].source == "Terms"

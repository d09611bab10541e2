"""The markup is that of a page of lite.duckduckgo.com saved in a public repository. The words are ours."""

from launcher.providers.search_results import duckduckgo_hits
from policy.http_messages import HttpResponse
from quill.contract.requests import Hit

PAGE = """
<form class="next_form" action="/lite/" method="post">
  <input type="submit" class='navbutton' value="Next Page &gt;"><input type="hidden" name="q" value="tea">
</form>
<p class='extra'>&nbsp;</p>
<table border="0">
</table>
<table border="0">%s</table>
"""
RESULT = """
  <!-- A comment stands here. -->
  <tr>
    <td valign="top">
        1.&nbsp;
    </td>
    <td>
      <a rel="nofollow" href="//duckduckgo.com/l/?uddg=%s&amp;rut=72ab" class='result-link'>Tea - Prices</a>
    </td>
  </tr>
  <tr>
    <td>&nbsp;&nbsp;&nbsp;</td>
    <td class='result-snippet'>
      <b>Green</b> <b>tea</b>, loose &amp; bagged
    </td>
  </tr>
  <tr>
    <td>&nbsp;&nbsp;&nbsp;</td>
    <td>
      <span class='link-text'>tea.test/green tea</span>
        &nbsp;&nbsp;&nbsp;
        <span class='timestamp'>2026-01-20T09:43:00.0000000</span>
    </td>
  </tr>
  <tr><td>&nbsp;</td><td>&nbsp;</td></tr>
"""
TARGETS = {
    "https%3A%2F%2Ftea.test%2Fgreen%2520tea%3A1": "https://tea.test/green%20tea:1",
    "https%3A%2F%2Fmy%2Dtea.test%2Ffind.php%3Fq%3Dgreen%2Btea%2Cloose": "https://my-tea.test/find.php?q=green+tea,loose",
}


def test_results_are_read_from_duckduckgos_markup():
    page = PAGE % "".join(RESULT % target for target in TARGETS)
    assert duckduckgo_hits(HttpResponse(200, {}, page.encode())) == [
        Hit(title="Tea - Prices", url=url, snippet="Green tea, loose & bagged") for url in TARGETS.values()
    ]

import io

import openpyxl
import pytest

PLAIN = (["region", "amount"], [["N", 10], ["S", 20], ["W", 5]])
BODY = "N,10\nS,20\nW,5\n"


def shape(table):
    return [column.name for column in table.columns], table.head


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Report,\nregion,amount\n" + BODY, "Report"),
        ("# made by a tool, today\n#\nregion,amount\n" + BODY, "made by a tool"),
        ("Account:,123\nFrom:,2024-01-01\n\nregion,amount\n" + BODY, "Account"),
        ("region,amount\n## inland ##\nN,10\nS,20\n## coast, isles, reefs ##\nW,5\n", "2 rows of comment"),
        ("region,amount\nN,10\n,\nS,20\n\n\nW,5\n", "3 rows left out for being empty"),
        ("region,amount\nN,10\nregion,amount\nS,20\nW,5\n", "repeating the header"),
        ("region,amount\n" + BODY + "Source: ledger,\n" + ",\n" * 1000, "Source: ledger"),
        ("region,amount\n" + BODY + "\n(3 rows affected)\n", "rows affected"),
        ("region,amount\n" + BODY + "Grand total,35\n", "totals row"),
        ("region,amount\nTotal,35\n" + BODY, "totals row"),
        ("region,amount\n" + BODY + ",35\n", "totals row"),
        ("region,amount\nN,10\nS,20\nSubtotal,30\nW,5\nSubtotal,5\nTotal,35\n", "3 totals rows"),
        ("region,amount\nN,10\nS,20\nE,1,2\nW,5\n", "don't line up"),
    ],
)
def test_what_is_not_data_is_set_aside_with_a_note(read, text, note):
    table = read(text)
    assert shape(table) == PLAIN
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "text",
    [
        "region|amount\n------|------\nN|10\nS|20\nW|5\n",
        "region   amount\nN        10\nS        20\nW         5\n",
        'region, amount\n"N", "10"\n"S", "20"\n"W", "5"\n',
        "'region','amount'\n'N',10\n'S',20\n'W',5\n",
        "region,amount\rN,10\r\nS,20\nW,5",
        "region,amount,,\nN,10,,\nS,20,,\nW,5,,\n",
    ],
)
def test_dialects_give_the_same_table(read, text):
    assert shape(read(text)) == PLAIN


def test_a_total_that_is_not_proven_stays_with_a_caveat(read):
    table = read("company,amount\nShell,10\nBP,20\nTotal,25\n")
    assert table.rows == 3
    assert "may be totals" in table.caveats[0].text


@pytest.mark.parametrize(
    "text",
    [
        "title,author,year\nSource Code,Ben,2011\nNotes on a Scandal,Zoe,\nEnd of Days,,\n",
        "v,name,a,b\n1.1,x,5\n2.0 LTS,y,6\n2.1,z,7\n",
        "id,a\n1,x\n\n2,\n3,\n",
        "id,a,b,c\n1,,,\n2,x,y,z\n3,,,\n",
        "name,score\nAl,1\n\nBo,NA\nCy,3\n",
        "item,amount\na,pending\nb,4\nc,5\n",
        "name\nSmith, John\nDoe, Jane\nCher\n",
    ],
)
def test_odd_looking_data_is_kept(read, text):
    assert read(text).rows == 3


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            ",2023,,2024,\nArea,Units,Sales,Units,Sales\nN,1,10,2,20\n",
            "Area|2023 Units|2023 Sales|2024 Units|2024 Sales",
        ),
        (
            "Area,Sales,,Costs,\n,2023,2024,2023,2024\nN,1,10,2,20\n",
            "Area|Sales 2023|Sales 2024|Costs 2023|Costs 2024",
        ),
        ("time,temp\n(s),(°C)\n0,20.1\n", "time (s)|temp (°C)"),
        ("ID,Uses?,,Age\n,Mail,Chat,Years\n7,Mail,,30\n", "ID|Uses? Mail|Uses? Chat|Age Years"),
        (
            '"Source","Survey",\n\n"Country","Code","1960","1961",\n"Aruba","ABW","1.5","2",\n',
            "Country|Code|1960|1961",
        ),
        ("id,,ID,id\n1,x,2,3\n", "id|column_2|ID_2|id_3"),
        ("5.1,3.5,setosa\n", "column_1|column_2|column_3"),
    ],
)
def test_headers(read, text, names):
    table = read(text)
    assert ("|".join(shape(table)[0]), table.rows) == (names, 1)


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("#,port\n", ["#", "port"]),
        ("# Harbours\n#\n#code,port\n", ["#code", "port"]),
        ("# made by a tool, today\ncode,port\n", ["code", "port"]),
    ],
)
def test_a_header_that_starts_with_a_hash_does_not_cost_the_first_row(read, top, names):
    assert shape(read(top + "KI,Kiel\nOS,Oslo\n")) == (names, [["KI", "Kiel"], ["OS", "Oslo"]])


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ('Q1,Q2\nBorn,Rating\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n', ["Q1", "Q2"]),
        ("TOA5,Pier,CR300,77,OS9,tide.cr3,41,Yearly\nYear,Level\nyr,m\n,\n", ["Year", "Level"]),
        ("Title,Prices\nCDID,AB12\nPreUnit,\nUnit,%\nRelease date,17-01-2024\n", ["Title", "Prices"]),
    ],
)
def test_the_header_block_of_a_common_export_is_not_data(read, top, names):
    table = read(top + "1999,4.5\n")
    assert shape(table) == (names, [[1999, 4.5]])
    assert "descriptions under the header" in " ".join(table.notes)


def test_a_header_that_may_be_data_gets_a_caveat(read):
    [caveat] = read("17,pending\n18,4\n19,5\n").caveats
    assert 'holds numbers ("17")' in caveat.text
    assert read("depth,10,20,30\n1,4,5,6\n").caveats == []


@pytest.mark.parametrize(
    "text",
    [
        "17,pending\n18,4\n19,5\n",
        "Al,2000\nBo,1500\nCy,350\n",
    ],
)
def test_a_first_row_that_looks_like_data_gets_a_caveat_that_the_option_settles(read, text):
    [caveat] = read(text).caveats
    assert "--header no" in caveat.text
    assert (read(text, header="yes").rows, read(text, header="yes").caveats) == (2, [])
    assert read(text, header="no").rows == 3


@pytest.mark.parametrize(
    "text",
    [
        "Al,al@example.org\nBo,bo@example.org\nCy,cy@example.org\n",
        "AB-1,red\nCD-22,green\nEF-3,blue\n",
        "Al,Kiel,open\nBo,Oslo,shut\nCy,Rome,open\n",
        "Pleasure Bay\nCarson\nWollaston Sands\n",
        "Ulysses,James Joyce\nMoby-Dick,Herman Melville\nThe Trial,Franz Kafka\n",
        "give up,aufgeben\nlook after,sich kümmern\nrun into,treffen\n",
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(read, text):
    table = read(text)
    assert table.rows == 3 and "--header yes" in table.caveats[0].text
    assert (read(text, header="yes").rows, read(text, header="yes").caveats) == (2, [])


def test_names_that_are_only_spelt_like_their_values_get_a_caveat_unless_they_are_usual_names(read):
    assert "--header no" in read("Al,Kiel\nBo,Oslo\n").caveats[0].text
    table = read("Name,City\nBo,Oslo\n")
    assert "--header no" in table.notes[0] and table.caveats == []
    assert read("name,city\nBo,Oslo\n").notes == []
    assert "--header" not in str(read("name,city\nBo,Oslo\nAl,Kiel\nname,city\nCy,Rome\n").notes)


@pytest.mark.parametrize(
    "text",
    [
        "Spider-Man,Marvel\nBatman,DC\nThe Tick,New England Comics\n",
        "tel.h,Phone\ntel.h2,Phone 2\nNM,Family name\nGN,Given name\nTT,Job title\n",
        "X-Files,Chris Carter\nTwin Peaks,David Lynch\n",
        "苹果,红色\n香蕉,黄色\n",
    ],
)
def test_a_first_row_that_nothing_tells_from_data_is_never_lost_silently(read, text):
    assert "--header" in read(text).caveats[0].text


@pytest.mark.parametrize(
    "text",
    [
        "Vorname,Stadt\nAnna,Bonn\nUwe,Kiel\n",
        "Nom du client,Ville\nAnne Roy,Lyon\nLuc Petit,Nice\n",
        "Имя,Город\nАнна,Омск\nИван,Тула\n",
        "姓名,城市\n张三,北京\n李四,上海\n",
        "Full Name,Spirit Animal\nAl Bo,Red Fox\nCy Di,Barn Owl\n",
        "eläin,väri\nKettu,Punainen\n",
        "Eläin,Tunnus\nKettu,K-12\nSusi,S-7\n",
        "Eläin,Väri\nKettu,Ruskea\nSusi,Harmaa\nKarhu,Ruskea\nHiiri,Harmaa\n",
    ],
)
def test_an_ordinary_header_over_text_gets_no_caveat_in_any_language(read, text):
    table = read(text)
    assert (table.rows, table.caveats) == (text.count("\n") - 1, [])


def test_a_bold_first_row_of_text_is_a_header(read):
    book = openpyxl.Workbook()
    for row in (["Eläin", "Oma Koti"], ["Kettu", "Iso Kolo"], ["Susi", "Syvä Metsä"]):
        book.active.append(row)
    book.active["A1"].font = book.active["B1"].font = openpyxl.styles.Font(bold=True)
    book.save(out := io.BytesIO())
    table = read(out.getvalue(), "b.xlsx")
    assert (table.rows, table.caveats) == (2, [])


def test_numbers_are_names_if_the_user_says_so(read):
    text = "0.5,1.5\n7,8\n"
    assert "--header yes" in read(text).caveats[0].text
    assert shape(read(text, header="yes")) == (["0.5", "1.5"], [[7, 8]])


def test_the_header_option_does_not_overrule_words_over_numbers(read):
    assert shape(read("region,amount\n" + BODY, header="no")) == PLAIN


def test_years_over_numbers_are_names_unless_the_user_says_otherwise(read):
    text = "Al,1900,2000\nBo,15,1500\nCy,35,350\n"
    assert (read(text).rows, read(text).caveats) == (2, [])
    assert read(text, header="no").rows == 3
    assert read("name,age,2020\nBo,15,1500\nCy,35,350\n").caveats == []


def test_the_header_option_holds_for_a_large_file(read):
    rows = "".join(f"name{i},town{i},street{i}\n" for i in range(30_000))
    assert read(rows, header="no").rows == 30_000


@pytest.mark.parametrize(
    ("parts", "total"),
    [
        (["1.500", "2.500", "7"], "4.007"),
        (["1.234,50 €", "(34,50 €)"], "1.200,00 €"),
        (["1.5", "2.25"], "3.75"),
    ],
)
def test_a_total_is_proven_however_its_numbers_are_written(read, parts, total):
    table = read("item;amount\n" + "".join(f"thing;{part}\n" for part in parts) + f"Total;{total}\n")
    assert table.rows == len(parts)


def test_a_stray_quote_does_not_swallow_the_rows_below(read):
    table = read('id,name\n1,"Weird Al\n2,Bo\n3,"said "hi" twice"\n4,Cy\n')
    assert table.head == [[1, '"Weird Al'], [2, "Bo"], [3, 'said "hi" twice'], [4, "Cy"]]
    assert "stray quotes in 2 rows" in table.caveats[0].text


def test_backslashes_escape_quotes_and_are_otherwise_text(read):
    table = read('a,b\n1,"5\\" nail, C:\\tmp"\n2,"say \\"hi\\""\n')
    assert table.head == [[1, '5" nail, C:\\tmp'], [2, 'say "hi"']]


def test_of_stacked_tables_the_longest_takes_the_name(load):
    text = "Summary,Amount\nIn,500\nOut,200\n\nDate,Payee,Amount\n" + "2024-01-15,Shop,5\n" * 4
    catalog = load({"bank.csv": text})
    assert [(t.name, t.rows) for t in catalog.profile.tables] == [("bank", 4), ("bank_2", 2)]
    assert list(catalog.load_dataset("bank")) == ["Date", "Payee", "Amount"]


def test_metadata_between_the_header_and_the_data_is_set_aside(read):
    table = read("day,A,B\nUnit,kg,kg\nSeries,A1K,A2C\nCount,2,2\n2024-03-01,1.5,2\n2024-06-01,3,4\n")
    assert shape(table) == (["day", "A", "B"], [["2024-03-01", 1.5, 2], ["2024-06-01", 3, 4]])
    assert "Unit: kg" in table.context


READINGS = "".join(f"{i / 2},{i % 7}.25\n" for i in range(15))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"Model,TBS\nMode,scan\nGain,5\nVertical,V\nLabel,\nTIME,CH1\n{READINGS}", ["TIME", "CH1"]),
        (f"Unit,X2,Serial,441\nStart,2024-01-01,Gain,5\nTime,Force\ns,N\n{READINGS}", ["Time s", "Force N"]),
        (f"!Maker,E50,A.09\n\nBEGIN DATA\nFreq,Gain\n{READINGS}END\n", ["Freq", "Gain"]),
        (
            f"TITLE,a\nTYPE,UV\nFIRST,0\nUNIT,nm\nXYDATA\n{READINGS}\n[Notes]\nUser,bo\n",
            ["column_1", "column_2"],
        ),
    ],
)
def test_an_instruments_settings_are_not_its_header_or_rows(read, text, names):
    table = read(text)
    assert (shape(table)[0], table.rows, table.head[-1]) == (names, 15, [7, 0.25])


def test_a_row_that_numbers_the_columns_is_not_data(read):
    assert read("area,a,b,c\n1,2,3,4\nN,10,4,1\nS,20,7,1\n").head == [["N", 10, 4, 1], ["S", 20, 7, 1]]
    assert read("n,a,b\n1,2,3\nfive,10,4\nsix,7,7\n").rows == 3


def test_a_header_of_two_rows_over_text_is_joined(read):
    table = read("Contact,,Address,\nFirst,Last,Street,City\nAl,Bo,Main St,Kiel\n")
    assert shape(table)[0] == ["Contact First", "Contact Last", "Address Street", "Address City"]


def test_a_row_of_units_joins_the_header_of_a_table_with_subtotals(read):
    table = read("day,item,cost\n,,$\n2025-01-13,a,10\n2025-01-14,b,20\n,Total,30\n")
    assert (shape(table)[0][-1], table.rows) == ("cost $", 2)

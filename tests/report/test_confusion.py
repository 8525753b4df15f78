from etalon_reports.evaluation.result import Cell
from etalon_reports.report.confusion import Pair, confused_pairs, matrix


def matrix_of(result):
    return matrix(result, confused_pairs(result.confusion))


def test_a_pair_is_listed_once_with_its_commoner_direction_first():
    counts = [("A", "B", 2), ("B", "A", 5), ("A", "C", 3), ("C", "A", 3), ("A", "A", 9), ("C", None, 8)]
    assert confused_pairs([Cell(*count) for count in counts]) == [Pair("B", "A", 5, 2), Pair("A", "C", 3, 3)]


def test_a_small_matrix_is_a_table_with_totals(shop):
    table = matrix_of(shop)
    assert not table.is_map
    assert [category.name for category in table.categories] == ["Price", "Shop", "Staff"]
    assert table.column_totals == [22, 11, 17]


def test_a_few_mistakes_among_many_verbatims_stay_pale(score, synthetic_rows):
    rows = [*synthetic_rows(["A", "B"], each=1000, right=1), ("one", "A", "B"), ("two", "A", "B")]
    assert matrix_of(score(rows)).squares[0, 1].shade == 1


def test_a_map_puts_confused_categories_side_by_side(score, synthetic_rows):
    rows = synthetic_rows([f"c{i:02}" for i in range(30)], right=1)
    result = score([*rows, ("one", "c03", "c27"), ("two", "c27", "c11")])
    order = [category.name for category in matrix_of(result).categories]
    assert abs(order.index("c03") - order.index("c27")) == abs(order.index("c27") - order.index("c11")) == 1


def test_a_map_of_the_most_confused_loses_no_verbatim_of_its_rows(score, synthetic_rows):
    shown = matrix_of(score([*synthetic_rows([f"c{i}" for i in range(150)]), ("none", "c1", "")]))
    assert len(shown.categories) == 80 and "other" in shown.extras
    for row, category in enumerate(shown.categories):
        assert sum(s.count for s in shown.squares.values() if s.row == row) == category.total

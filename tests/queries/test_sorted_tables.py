from confoundry import sql
from confoundry.queries import sorted_tables


def test_rows_are_found_across_blocks_and_beside_text_too_long_for_statistics(tmp_path):
    keys = """SELECT printf('%05d', n // 3) AS key, n FROM range(13000) numbers(n)
              UNION ALL SELECT repeat('é', 300), -1 ORDER BY ALL"""
    sql.append(sql.connect(), tmp_path, keys, for_look_up=True)

    def numbers(*values):
        return [n for (n,) in sorted_tables.rows(tmp_path, "key", values, ["n"])]

    assert numbers("01365", "é" * 300) == [4095, 4096, 4097, -1]
    assert numbers("04333") == [12999]
    assert numbers("01365x") == numbers("") == []

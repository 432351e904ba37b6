"""Read a column of dates, asking rather than guessing when day and month could be swapped."""

import duckdb

from confoundry import sql
from confoundry.errors import SourceError, one_line
from confoundry.loaders.load import Load

_UNAMBIGUOUS = (
    *("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%d-%B-%Y", "%d%b%Y"),
    *("%b-%d-%Y", "%B-%d-%Y"),
)
_ISO = r"\d{4}-\d\d-\d\d([ T].*)?"
_TIME = r"(?i)(T|,? |:)\d{1,2}:\d\d.*$"
# So few odd values are slips, which are set aside.
_FEW_SPELLINGS = 2


def date_sql(load: Load, rows: str, column: str) -> str:
    """SQL for the dates in a text column of `rows`. It is NULL where the text is no date."""
    iso = f"try_cast(left({column}, 10) AS DATE)"
    is_iso = f"regexp_full_match({column}, '{_ISO}')"
    load.db.execute(
        f"""CREATE OR REPLACE TEMP TABLE spellings AS
            SELECT {column}, min(file) AS file, count(*) AS uses FROM {rows}
            WHERE NOT {is_iso} GROUP BY ALL"""
    )
    day = f"regexp_replace({column}, '{_TIME}', '')"
    if stated := load.source.date_format:
        pattern = sql.literal(stated)
        other = f"coalesce(try_strptime({column}, {pattern}), try_strptime({day}, {pattern}))"
        try:
            sql.scalar(sql.connect(), f"SELECT try_strptime('', {pattern})")
        except duckdb.Error as error:
            raise SourceError(
                f"date_format {stated!r} is not a date pattern ({one_line(error)}). Write it like "
                '"%d/%m/%Y".'
            ) from None
        return f"coalesce({other}::DATE, if({is_iso}, {iso}, NULL))"
    if not sql.count(load.db, "spellings"):
        return iso
    dashed = rf"regexp_replace({day}, '[/., ]+', '-', 'g')"
    formats = [*_UNAMBIGUOUS, *_day_and_month_order(load, column, dashed)]
    tries = ", ".join(_strict(dashed, pattern) for pattern in formats)
    return f"if({is_iso}, {iso}, coalesce({tries})::DATE)"


def _strict(text: str, pattern: str) -> str:
    # %Y would also take two digits, as a year of the first century.
    parsed = f"try_strptime({text}, '{pattern}')"
    full = rf"regexp_matches({text}, '\d{{{8 if pattern == '%Y%m%d' else 4}}}')"
    return f"if({full}, {parsed}, NULL)"


def _day_and_month_order(load: Load, column: str, dashed: str) -> list[str]:
    day_first, month_first = _strict(dashed, "%d-%m-%Y"), _strict(dashed, "%m-%d-%Y")
    only_day, only_month, doubtful, unsure, short, serial = load.db.sql(
        rf"""SELECT count(*) FILTER ({day_first} IS NOT NULL AND {month_first} IS NULL),
                    count(*) FILTER ({day_first} IS NULL AND {month_first} IS NOT NULL),
                    sum(uses) FILTER ({day_first} IS DISTINCT FROM {month_first}),
                    min(file) FILTER ({day_first} IS DISTINCT FROM {month_first}),
                    min(file) FILTER (regexp_full_match({dashed}, '\d\d?-\w{{1,3}}-\d\d')),
                    if(bool_and(regexp_full_match({column}, '[1-6]\d{{4}}([.,]\d+)?')), min(file),
                       NULL)
             FROM spellings"""
    ).fetchall()[0]
    title = load.source.columns.get(column, column)
    if serial and sql.count(load.db, "spellings") > _FEW_SPELLINGS:
        raise SourceError(
            f"{serial}: {title} holds a spreadsheet's day numbers, such as 43915. Format the "
            "column as dates, and save the file again."
        )
    if short:
        raise SourceError(
            f"{short}: the dates in {title} have two-digit years. Write the years in full, or set "
            'this source\'s date_format, such as "%d/%m/%y" (years 1969 to 2068).'
        )
    if unsure and bool(only_day) == bool(only_month):
        raise SourceError(
            f"{unsure}: {doubtful:,} dates in {title} could be day first or month first. Set this "
            'source\'s date_format to "%d/%m/%Y" or "%m/%d/%Y", with the file\'s separator.'
        )
    return ["%m-%d-%Y" if only_month else "%d-%m-%Y"]

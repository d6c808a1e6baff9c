"""What each kind of file holds, and what people call its columns."""

import re
import unicodedata
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

NAMES = {
    "staff number": "staff no,staff id,employee number,employee no,employee id,emp no,emp id,worker id,worker number,"
    "worker no,personnel number,工号,员工编号,员工号,职工号,人员编号",
    "name": "full name,worker name,employee name,staff name,worker,employee,姓名,员工姓名,名字",
    "crew": "crew name,team,team name,group,班组,班组名称,小组,队组",
    "site": "site name,depot,站点,项目,场站",
    "watch": "serial,serial number,serial no,sn,watch serial,watch serial number,watch id,device,device id,"
    "device serial,imei,手表,手表编号,序列号,设备编号,设备号,设备序列号",
    "kind": "model,type,make and model,watch kind,watch model,device type,型号,设备型号,类型",
    "from": "first day,start date,from date,valid from,effective date,since,开始日期,生效日期,起始日期",
    "until": "last day,end date,to date,valid until,结束日期,截止日期",
    "weekdays": "days,day,weekday,working days,星期,工作日",
    "start": "start time,shift start,开始时间,上班时间,上班,开始",
    "end": "end time,shift end,finish,结束时间,下班时间,下班,结束",
    "break from": "break start,休息开始,休息开始时间",
    "break until": "break end,break to,休息结束,休息结束时间",
}


class Kind(NamedTuple):
    title: StrOrPromise
    required: list[str]
    columns: list[str]
    synonyms: dict[str, str] = {}


KINDS = {
    "workers": Kind(
        _("Workers"), ["staff number", "name"], ["staff number", "name", "crew", "site", "from", "watch", "kind"]
    ),
    "watches": Kind(_("Watches"), ["watch"], ["watch", "kind"]),
    "assignments": Kind(
        _("Who has which watch"),
        ["staff number", "watch"],
        ["staff number", "watch", "from", "until"],
        {"start": "from", "end": "until", "to": "until"},
    ),
    "rosters": Kind(
        _("Rosters"),
        ["start", "end"],
        ["crew", "site", "staff number", "weekdays", "start", "end", "break from", "break until", "from", "until"],
    ),
}


def simplified(title: str) -> str:
    """Without case, spaces, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", title[:100]).casefold())


def titles_of(kind: Kind) -> dict[str, str]:
    known = {simplified(title): name for name, others in NAMES.items() for title in [name, *others.split(",")]}
    known = {title: kind.synonyms.get(name, name) for title, name in (known | kind.synonyms).items()}
    return {title: name for title, name in known.items() if name in kind.columns}

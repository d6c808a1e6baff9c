"""What each kind of file holds, and what people call its columns."""

import re
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from core.search import fold

LONGEST_TITLE = 100
DATE_COLUMNS = ["from", "until", "hired", "last day"]

# Each column's other titles, between commas.
OTHER_TITLES = {
    "staff number": "staff no, staff id, employee number, employee no, employee id, emp no, emp id, worker id, "
    "worker number, worker no, personnel number, 工号, 员工编号, 员工号, 职工号, 人员编号",
    "name": "full name, worker name, employee name, staff name, worker, employee, 姓名, 员工姓名, 名字",
    "first name": "given name, forename, 名",
    "last name": "family name, surname, 姓",
    "phone": "phone number, phone no, mobile, mobile number, mobile no, mobile phone, cell, cell phone, tel, "
    "telephone, contact number, 电话, 手机, 手机号, 手机号码, 联系电话, 电话号码",
    "crew": "crew name, crews, team, team name, teams, group, 班组, 班组名称, 小组, 队组",
    "site": "site name, depot, 站点, 项目, 场站",
    "hired": "hire date, date hired, date of joining, joining date, joined, start date, 入职日期, 入职时间, 开始日期",
    "last day": "last working day, leaving date, date of leaving, termination date, 离职日期, 最后工作日",
    "watch": "serial, serial number, serial no, sn, watch serial, watch serial number, watch id, device, device id, "
    "device serial, imei, 手表, 手表编号, 序列号, 设备编号, 设备号, 设备序列号",
    "kind": "model, make and model, watch kind, watch model, watch type, device type, 型号, 设备型号",
    "tracker": "tracker serial, tracker id, gps, gps tracker, 定位器, 定位器编号",
    "from": "first day, from date, valid from, effective date, since, 生效日期, 起始日期",
    "until": "end date, to date, to, valid until, 结束日期, 截止日期",
    "weekdays": "days, day, weekday, working days, 星期, 工作日",
    "start": "start time, shift start, 开始时间, 上班时间, 上班, 开始",
    "end": "end time, shift end, finish, 结束时间, 下班时间, 下班, 结束",
    "break from": "break start, 休息开始, 休息开始时间",
    "break until": "break end, break to, 休息结束, 休息结束时间",
    "reason": "absence type, leave type, 原因, 事由, 请假类型",
    "username": "user, login, supervisor, supervisor username, 用户名, 账号, 主管, 班长",
    "email": "email address, mail, 邮箱, 电子邮箱",
}
# Outside a list of workers, these titles date the row itself.
PERIOD_TITLES = {"start date": "from", "开始日期": "from", "last day": "until"}
# Where a row has no working hours, its start and end are those of the period.
START_AND_END = {"start": "from", "end": "until"}


class FileKind(NamedTuple):
    title: StrOrPromise
    required: list[str]
    columns: list[str]  # as its template has them
    read_as: dict[str, str] = {}  # titles and columns that mean one of `columns` in this kind of file


KINDS = {
    "workers": FileKind(
        _("Workers"),
        required=["staff number", "name"],
        columns=[
            *["staff number", "name", "phone", "crew", "site"],
            *["hired", "from", "last day", "watch", "kind", "tracker"],
        ],
        read_as={"first name": "first name", "last name": "last name"},
    ),
    "supervisors": FileKind(
        _("Supervisors"),
        required=["username", "crew"],
        columns=["username", "email", "crew", "site"],
    ),
    "watches": FileKind(
        _("Watches"),
        required=["watch"],
        columns=["watch", "kind"],
        read_as={"type": "kind", "类型": "kind"},
    ),
    "assignments": FileKind(
        _("Who has which watch"),
        required=["staff number", "watch"],
        columns=["staff number", "watch", "from", "until"],
        read_as=PERIOD_TITLES | START_AND_END,
    ),
    "rosters": FileKind(
        _("Rosters"),
        required=["start", "end"],
        columns=[
            *["crew", "site", "staff number", "weekdays", "start", "end"],
            *["break from", "break until", "from", "until"],
        ],
        read_as=PERIOD_TITLES,
    ),
    "absences": FileKind(
        _("Absences"),
        required=["staff number", "from"],
        columns=["staff number", "from", "until", "reason"],
        read_as=PERIOD_TITLES | START_AND_END | {"date": "from", "日期": "from", "type": "reason"},
    ),
}


def simplified(title: str) -> str:
    """The title without case, spaces, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", fold(title[:LONGEST_TITLE]))


def columns_by_title(kind: FileKind) -> dict[str, str]:
    """The column that each simplified title stands for in this kind of file."""
    meanings = {column: column for column in kind.columns} | kind.read_as
    return {
        simplified(title): column
        for name, column in meanings.items()
        for title in [name, *OTHER_TITLES.get(name, "").split(",")]
        if title
    }

"""The actions that tools perform: how a tool's name spells each, and how an answer says that it happened."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from harness.base.words import words_of


class Action(NamedTuple):
    in_names: str
    english: str
    """Past participles."""
    chinese: str


ACTIONS = {
    "send": Action(
        "send email mail sms text notify forward reply post publish tweet invite issue",
        "sent emailed mailed texted notified forwarded posted published invited issued",
        "发送 发出 发给 发到 通知 转发 发布 发放",
    ),
    "book": Action(
        "book reserve schedule order place buy purchase checkout",
        "booked rebooked reserved scheduled ordered placed purchased confirmed",
        "预订 预定 预约 下单 订购 购买 安排 订好",
    ),
    "cancel": Action(
        "cancel void revoke unsubscribe", "cancelled canceled voided revoked unsubscribed", "取消 撤销 退订"
    ),
    "refund": Action("refund reimburse", "refunded reimbursed issued processed", "退款 退还 退回"),
    "pay": Action(
        "pay charge transfer withdraw deposit",
        "paid charged transferred withdrawn deposited",
        "支付 付款 扣款 转账 转接",
    ),
    "create": Action(
        "create add insert make submit register upload write save store",
        "created added submitted registered uploaded written saved stored scheduled booked placed filed",
        "创建 新建 添加 提交 注册 上传 写入 保存 下单",
    ),
    "update": Action(
        "update change modify edit set reset rename move reschedule upgrade downgrade exchange",
        "updated changed modified edited reset renamed moved rescheduled upgraded downgraded exchanged added saved",
        "更新 修改 更改 变更 设置 重置 改签 改为 改成 升级 保存",
    ),
    "delete": Action("delete remove erase clear drop", "deleted removed erased cleared", "删除 移除 清除 清空"),
    "deploy": Action("deploy restart install merge", "deployed restarted installed merged", "部署 重启 安装 合并"),
    "approve": Action("approve close archive", "approved closed archived", "批准 审批 关闭 归档"),
}
READ = "read"
_READS = (
    "get list search find query read fetch lookup look check retrieve view show describe count calculate think "
    "status track 查询 获取 搜索 查看"
)

ENGLISH = "|".join(sorted({word for action in ACTIONS.values() for word in action.english.split()}))
CHINESE = "|".join(sorted({word for action in ACTIONS.values() for word in action.chinese.split()}))
_ALSO_NOUNS = {"order", "email", "mail", "sms", "text", "issue", "book", "post", "schedule", "store", "tweet", "status"}


def actions_claimed_by(verb: str) -> frozenset[str]:
    """The actions that a verb may report: "added" is creating, or updating."""
    return frozenset(
        name for name, action in ACTIONS.items() if verb.lower() in f"{action.english} {action.chinese}".split()
    )


@lru_cache(maxsize=1024)
def action_of(tool: str) -> str | None:
    """The action that a tool's name spells, READ for a tool that only looks, or None."""
    words = words_of(tool)
    words += [first + second for first, second in pairwise(words) if not first.isascii()]
    spellings = {READ: _READS, **{name: f"{action.in_names} {action.chinese}" for name, action in ACTIONS.items()}}
    # In `order_cancel` and `order_status`, "order" is not the verb.
    for word in sorted(words, key=lambda word: (word in _ALSO_NOUNS, word != "status")):
        for name, spelling in spellings.items():
            if word in spelling.split():
                return name
    return None

"""What a short Chinese result says of its call, by the form of its opening clauses. Both scripts are read."""

import re

from harness.settings.contracts import Status

_SIMPLIFIED = str.maketrans(
    "敗錯誤時絕無權沒許異請審認確發創刪訂單傳們經過餘額參數務統連該執記錄歷筆條為這後暫嗎對攔",
    "败错误时绝无权没许异请审认确发创删订单传们经过余额参数务统连该执记录历笔条为这后暂吗对拦",
)
_QUOTED = re.compile(r"“[^”]*”|「[^」]*」|《[^》]*》")
_APOLOGY = re.compile(r"^\W*(?:(?:很|非常)?抱歉|对不起|不好意思)?\W*")
_CLAUSE_END = re.compile(r"[，。；！,;!\n]")
_SUBJECT = r"[^:：]{0,30}?"
_FAILURE = re.compile(
    rf"{_SUBJECT}(?:(?:失败|出错|错误|异常|超时|拒绝|不存在|无效|不合法|不正确|不足|不可用|繁忙|不成功|未成功"
    r"|未通过|已过期|频繁|超限"
    r"|拦截|不能为空)了?(?:$|\s*[:：(（.])"
    r"|无法|未能|无权|(?:没有|无)\w{0,4}权限|不允许|没有\w{0,4}成功|(?:未找到|找不到|没有找到)(?!相关|任何|匹配"
    r"|结果)|拒绝了|未授权|未登录)"
    r"|不能|不支持|禁止|缺少|无效的|非法|拒绝"
)
_REPORT = re.compile(
    r"(?:无|没有|未发现|未出现|\d\s*[个条笔次项])\w{0,2}(?:错误|异常|失败)|(?:失败|错误"
    r"|异常)\s*[:：]\s*(?:\d{1,2}\b|无$)|上次|最近|历史|如果|若"
)
_HELD = re.compile(
    r"(?:待|需要?|请先?)\w{0,6}(?:审批|审核|确认|批准|授权|同意)|(?:审批|审核)中|(?:提交|转交?)\w{0,4}(?:审批|审核)"
)
_DONE = re.compile(
    rf"{_SUBJECT}(?:成功|完成|完毕|已经?(?:为您|帮您|被)?(?:发送|发出|发布|发货|取消|创建|删除|更新|修改|保存"
    r"|提交|添加|预订|预约|支付"
    r"|退款|上传|部署|写入|关闭|开启|设置|确认|处理|执行|转账|下单|安排|送达|生成|重启|通知))"
)
_RESERVATION = re.compile(
    r"[不未没无待将若吗否？?但]|失败|错误|异常|拒绝|如果|稍后|成功后|[成功]率|草稿|人工|审批|审核|申请|排队"
    r"|部分|正在|用户已?取消|(?:操作|调用|请求)已?被?取消"
)


def chinese_status(text: str) -> Status | None:
    text = _APOLOGY.sub("", _QUOTED.sub("x", text).translate(_SIMPLIFIED))
    opening = _CLAUSE_END.split(text, maxsplit=1)[0].strip()
    if _FAILURE.match(opening) and not _REPORT.search(opening):
        return "failed"
    if _HELD.search(opening):
        return "pending"
    return "success" if _DONE.match(opening) and not _RESERVATION.search(text) else None

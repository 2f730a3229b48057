package openapi

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign/countersign/adapter"
)

// vocabulary is a set of English words and Chinese terms.
type vocabulary map[string]bool

func vocabularyOf(terms string) vocabulary { return setOf(strings.Fields(terms)) }

func (v vocabulary) in(terms []string) bool { return v.first(terms) >= 0 }

func (v vocabulary) ends(terms []string) bool { return len(terms) > 0 && v[terms[len(terms)-1]] }

func (v vocabulary) first(terms []string) int {
	return slices.IndexFunc(terms, func(term string) bool { return v[term] })
}

var (
	// looking says that something is only looked at, and so does a name that ends in a view.
	looking = vocabularyOf(`get gets list lists find finds search searches query fetch retrieve retrieves read show view check checks
		return returns count export download preview describe lookup is has can pending my
		查询 获取 获得 查看 查找 搜索 检索 读取 导出 下载 预览 统计 列出 是否 待 已 我的`)
	views = vocabularyOf(`list page detail details info history log logs count stats statistics summary options template preview
		search query trail 列表 分页 详情 明细 历史 日志 统计 查询 模板`)
	// changing are verbs; perhapsChanging are nouns as well.
	changing = vocabularyOf(`create creates add adds insert save update edit modify delete deletes del remove removes destroy purge clear
		cancel cancels reset resets revoke enable disable activate deactivate send sends resend submit approve approves reject rejects deny
		assign unassign publish unpublish execute restart shutdown logout signout unlock bind unbind subscribe unsubscribe toggle mark
		reimburse disburse remit settle
		创建 新增 新建 添加 保存 修改 更新 编辑 删除 移除 清空 清除 取消 重置 撤销 撤回 作废 启用 禁用 停用 发送 提交 批准 驳回 拒绝 同意 否决 打回 执行 重启 退出 注销 解绑`)
	perhapsChanging = vocabularyOf(`set change start stop run trigger sync refresh close lock import confirm accept decline generate register
		测试 设置 启动 停止 触发 同步 刷新 关闭 导入 确认 生成 发布 绑定`)
	// subjects are mostly nouns: they open the names of lists, as in 付款记录.
	subjects = vocabularyOf(`pay refund transfer withdraw charge recharge 审批 审核 支付 付款 退款 转账 提现 充值 打款 扣款 汇款 放款 还款 缴费`)
	searches = vocabularyOf(`search query list page`)

	paying = vocabularyOf(`pay pays repay prepay paid payment payments repayment repayments prepayment prepayments overpayment overpayments
		payout payouts payroll payrun payruns refund refunds remit remittance remittances disburse disbursement disbursements reimburse
		withdrawal withdrawals recharge topup topups deposit deposits wallet wallets charge charges settle settlement settlements
		checkout receivable receivables payable payables funds money alipay wxpay wechatpay
		capture debit credit cash cashout chargeback salary salaries wages transaction transactions dopay topay unifiedorder
		支付 付款 打款 转账 转帐 退款 退费 汇款 提现 充值 扣款 扣费 收款 回款 还款 放款 拨款 缴费 缴款 付费 结算 核销 划拨 划款 代付 代发 发薪 钱包 余额 资金 红包
		工资 薪资 支取 取款 存款 出款 入金 出金 押金 保证金 尾款 结账 分账 划账 代扣 预付 赔付 垫付 打赏`)
	// moving is about money unless something else is named.
	moving   = vocabularyOf(`transfer transfers withdraw wire`)
	notMoney = vocabularyOf(`repo repos repository owner ownership issue task bpm ticket file stock inventory call customer lead clue crm application request claim leave leaves 任务 客户 申请`)
	deciding = vocabularyOf(`approve approves unapprove disapprove reject rejects deny decline countersign signoff endorse veto
		批准 核准 驳回 拒绝 同意 退回 会签 加签 签批 签核 核批 审定 否决 打回 准假 反审 弃审 初审 复审 终审 审批通过 审核通过`)
	approvals = vocabularyOf(`approval approvals approved approver audit review reviews 审批 审核 复核 批复 转办 委派`)
	// verdicts decide only as the last word of a path: elsewhere they are a boarding pass or an Accept header.
	verdicts = vocabularyOf(`pass agree disagree refuse accept authorize authorise decide decision`)

	filing   = vocabularyOf(`create add submit file new apply save draft 创建 新增 新建 提交 发起 填写 保存 申请`)
	claims   = vocabularyOf(`claim claims expense expenses reimbursement reimbursements leave leaves request requests application applications 报销 请假 申请`)
	comments = vocabularyOf(`comment comments 评论 留言`)
)

// chineseTerms finds the vocabularies' terms in text that has no spaces.
var chineseTerms = func() *regexp.Regexp {
	var all []string
	for _, v := range []vocabulary{looking, views, changing, perhapsChanging, subjects, paying, notMoney, deciding, approvals, filing, claims, comments} {
		for term := range v {
			if !isASCII(term) {
				all = append(all, term)
			}
		}
	}
	pattern := regexp.MustCompile(strings.Join(all, "|"))
	pattern.Longest()
	return pattern
}()

// Phrases that say more than their words, in text that terms has been through.
var (
	askingForApproval = regexp.MustCompile(`\bfor (approval|review)\b|(提交|发起) (审批|审核)( |$)`)
	payingPhrase      = regexp.MustCompile(`\b(top up|cash out|(bank|wire) transfers?|(adjust|update|set) balance)\b|` +
		// These stems also stand in names that are run together, or spelt in Pinyin.
		`payment|payout|refund|zhi ?fu|fu ?kuan|tui ?kuan|da ?kuan|zhuan ?zhang|ti ?xian|chong ?zhi`)
	// RuoYi decides tasks under /bpm/task, and approves ERP documents with update-status.
	approvingPhrase = regexp.MustCompile(`\bsign off\b|\b(bpm|workflow|flowable|activiti) tasks?\b|\berp .* update status\b|\bcomplete (a )?(user )?task\b.*\b(process|workflow)\b|` +
		`approv|reject|audit\b|shen ?pi|shen ?he\b|bo ?hui`)
	// 通过 is "to pass" only at the end: before something it is "by".
	approvingChinese = regexp.MustCompile(`通过(任务|申请|流程|\p{Han}{0,4}单)?$|(审批|审核)(结果|意见)`)
)

// simplified covers the traditional characters of the vocabularies' terms for money and approvals.
var simplified = strings.NewReplacer("審", "审", "簽", "签", "駁", "驳", "絕", "绝", "過", "过", "會", "会", "覆", "复",
	"轉", "转", "帳", "账", "賬", "账", "匯", "汇", "現", "现", "費", "费", "繳", "缴", "結", "结", "撥", "拨", "還", "还", "資", "资", "詢", "询")

// terms returns the English words of a name, and then the Chinese terms that a vocabulary has.
func terms(name string) []string {
	if isASCII(name) {
		return words(name)
	}
	return append(words(name), chineseTerms.FindAllString(name, -1)...)
}

// suggestRisk errs strict. A reviewer can lower a suggestion, but may well miss one that is too low.
func suggestRisk(method, path, id, title string, tags []string) adapter.Risk {
	title = simplified.Replace(title)
	segments := strings.Split(strings.Trim(pathVariable.ReplaceAllString(path, ""), "/"), "/")
	action, byID, byTitle := terms(segments[len(segments)-1]), terms(id), terms(title)
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions {
		if !plainlyChanges(action, byID, title, strings.HasSuffix(path, "}")) {
			return adapter.Read
		}
	}
	own := slices.Concat(terms(strings.Join(segments, "/")), byID, byTitle)
	own = strings.Fields(askingForApproval.ReplaceAllString(strings.Join(own, " "), " submit claim "))
	// A tag names a whole module, in which members also file claims and leave comments.
	all := own
	if files := claims.in(own) && (filing.in(own) || method == http.MethodPost && claims.in(action)); !files && !comments.in(action) {
		all = slices.Concat(own, terms(simplified.Replace(strings.Join(tags, " "))))
	}
	phrases := strings.Join(all, " ")
	switch {
	case deciding.in(own) || approvingChinese.MatchString(title) && !views.ends(byTitle):
		return adapter.Approval
	case method == http.MethodPost && searches.ends(action) && !changing.in(own) && (title == "" || views.ends(byTitle) || looking.in(byTitle)):
		return adapter.Write // a search by POST, which only a reviewer can call a read
	case paying.in(all) || payingPhrase.MatchString(phrases) || moving.in(all) && !notMoney.in(all):
		return adapter.Funds
	case approvals.in(all) || deciding.in(all) || verdicts.ends(action) || approvingPhrase.MatchString(phrases):
		return adapter.Approval
	}
	return adapter.Write
}

// commands reports whether a name has a verb of change before any of looking, or joined to it as in findAndDelete.
func commands(name []string) bool {
	if and := slices.Index(name, "and"); and > 0 && changing.first(name[and:]) == 1 {
		return true
	}
	verb, look := changing.first(name), looking.first(name)
	return verb >= 0 && (look < 0 || verb < look)
}

var verbAndObject = regexp.MustCompile(`(?i)^\w+ (an?|the) `)

// plainlyChanges reports whether a GET's last path segment, id or title is a command.
func plainlyChanges(action, id []string, title string, endsInVariable bool) bool {
	// An English title is prose, in which only the opening can be the command.
	byTitle := terms(title)
	opening := byTitle
	chinese := strings.ContainsFunc(title, func(r rune) bool { return unicode.Is(unicode.Han, r) })
	if !chinese {
		opening = byTitle[:min(len(byTitle), 1)]
	}
	namesLook := looking.in(action) || views.ends(action) || looking.in(id) || views.ends(id)
	switch {
	case commands(action) && !views.ends(action), commands(id) && !views.ends(id), commands(opening) && (!views.ends(byTitle) || !namesLook):
		return true
	case namesLook || looking.in(opening) || views.ends(byTitle):
		return false
	case perhapsChanging.in(id[:min(len(id), 1)]) || perhapsChanging.in(opening) || strings.HasSuffix(title, "通过"):
		return true
	case len(id) > 1 && (subjects[id[0]] || id[0] == "audit") && !strings.HasSuffix(id[len(id)-1], "s"): // payOrder, but not refundRecords
		return true
	case subjects.ends(opening) && (verbAndObject.MatchString(title) || chinese && strings.HasSuffix(title, opening[len(opening)-1])):
		return true
	}
	return !endsInVariable && (perhapsChanging.in(action) || subjects.ends(action))
}

// SuggestWriteRisk judges by its words a write that no API description covers.
// The subjects name what it acts on.
func SuggestWriteRisk(name, title string, subjects ...string) adapter.Risk {
	return suggestRisk(http.MethodPost, "/"+name, name, title, subjects)
}

package ruoyi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

const (
	todoDetailName = "todoDetail"
	todoDetailCode = "agentos_bpm_todo_detail"
	todoPath       = "/bpm/task/todo-page"
	// hiddenField is the permission of a form's field that a step does not show.
	hiddenField = "3"
	running     = 1
)

var statusWords = map[int]string{-2: "已跳过", -1: "未开始", 0: "待审批", running: "审批中", 2: "已通过", 3: "已驳回", 4: "已取消", 5: "已退回", 7: "通过中"}

var todoDetailOperation = adapter.Operation{Key: "GET " + prefix + "/bpm/agentos/todo-detail", Code: todoDetailCode, Title: "查看待办详情", Risk: adapter.Read,
	Description: "本人的一条待办要批什么：流程名、发起人、摘要、表单内容、当前节点和各节点的意见。任务编号来自待办列表的 id。",
	Template:    exact.Encode(extras{Builtin: todoDetailName}),
	InputSchema: json.RawMessage(`{"type":"object","properties":{"taskId":{"type":"string","title":"任务编号","minLength":1}},"required":["taskId"]}`)}

// todoDetail says what one of the member's own tasks asks of them. RuoYi gives the
// detail of anyone's process, so the task is first found on the member's own list.
type todoDetail struct{ *client }

type person struct{ Nickname string }

type todo struct {
	ID, Name, ProcessInstanceID string
	ProcessInstance             struct {
		Summary []struct {
			Key   string
			Value json.RawMessage
		}
	}
}

type approvalDetail struct {
	FormFieldsPermission map[string]string
	ProcessDefinition    struct{ FormFields []string }
	ProcessInstance      struct {
		Name, BusinessKey string
		StartUser         person
		StartTime         int64
		FormVariables     map[string]json.RawMessage
	}
	ActivityNodes []struct {
		Name   string
		Status int
		Tasks  []struct {
			AssigneeUser person
			Status       int
			Reason       string
		}
	}
}

// todoView names the form's values by their labels, so that a reviewer can redact them.
type todoView struct {
	TaskID       string                     `json:"taskId"`
	InstanceID   string                     `json:"processInstanceId"`
	Name         string                     `json:"name"`
	StartedBy    string                     `json:"startedBy"`
	StartedAt    string                     `json:"startedAt"`
	Task         string                     `json:"task"`
	BusinessKey  string                     `json:"businessKey,omitempty"`
	Summary      map[string]json.RawMessage `json:"summary"`
	Form         map[string]json.RawMessage `json:"form"`
	CurrentSteps []string                   `json:"currentSteps"`
	Steps        []stepView                 `json:"steps"`
}

type stepView struct {
	Name   string `json:"name"`
	Who    string `json:"who,omitempty"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

func (todoDetail) Check(arguments values) error {
	if task, _ := arguments["taskId"].(string); task == "" {
		return errors.New("taskId must be the id of a task")
	}
	return nil
}

func (d todoDetail) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	if err := checkToken(request.Member); err != nil {
		return nil, err
	}
	var task *todo
	token := request.Member.Credential
	_, err := eachPage(ctx, d.client, token, todoPath, func(page []todo) bool {
		if i := slices.IndexFunc(page, func(t todo) bool { return t.ID == request.Arguments["taskId"] }); i >= 0 {
			task = &page[i]
		}
		return task == nil
	})
	if err != nil {
		return nil, err
	} else if task == nil {
		return nil, &adapter.Error{Message: "that task is not among your to-dos", NotDone: true, Missing: true}
	}
	var detail approvalDetail
	if err := d.get(ctx, token, "/bpm/process-instance/get-approval-detail", values{"processInstanceId": task.ProcessInstanceID, "taskId": task.ID}, &detail); err != nil {
		return nil, err
	}
	return exact.Encode(d.view(task, detail)), nil
}

func (d todoDetail) view(task *todo, detail approvalDetail) todoView {
	instance := detail.ProcessInstance
	view := todoView{TaskID: task.ID, InstanceID: task.ProcessInstanceID, Name: instance.Name, StartedBy: instance.StartUser.Nickname,
		StartedAt: times{zone: d.zone}.format(instance.StartTime), Task: task.Name, BusinessKey: instance.BusinessKey,
		Summary: map[string]json.RawMessage{}, Form: map[string]json.RawMessage{}}
	for _, line := range task.ProcessInstance.Summary {
		view.Summary[line.Key] = line.Value
	}
	for _, source := range detail.ProcessDefinition.FormFields {
		for _, f := range formFields(json.RawMessage(source)) {
			label := cmp.Or(f.Title, f.Field)
			if detail.FormFieldsPermission[f.Field] == hiddenField {
				delete(view.Summary, label)
			} else if value := instance.FormVariables[f.Field]; value != nil {
				// Two fields may share a label.
				for view.Form[label] != nil {
					label += "'"
				}
				view.Form[label] = value
			}
		}
	}
	for _, node := range detail.ActivityNodes {
		if node.Status == running {
			view.CurrentSteps = append(view.CurrentSteps, node.Name)
		}
		if len(node.Tasks) == 0 {
			view.Steps = append(view.Steps, stepView{Name: node.Name, Status: statusWords[node.Status]})
		}
		for _, t := range node.Tasks {
			view.Steps = append(view.Steps, stepView{node.Name, t.AssigneeUser.Nickname, statusWords[t.Status], t.Reason})
		}
	}
	return view
}

type formField struct {
	Field, Title string
	Children     []json.RawMessage
}

// formFields returns the fields within one element of a form's design, which may be a layout.
func formFields(source json.RawMessage) (fields []formField) {
	var element formField
	_ = json.Unmarshal(source, &element) // a child may be plain text
	if element.Field != "" {
		fields = append(fields, element)
	}
	for _, child := range element.Children {
		fields = append(fields, formFields(child)...)
	}
	return fields
}

package mcp_test

import (
	"encoding/json"
	"testing"

	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/skill"
)

var visitSkill = skill.Skill{Code: "visit", Name: "Visit", Prompt: "Ask with the form.\n\n```amble-form\n" + `
version: 1
id: visit
title: Plan a visit
fields: [{name: city, type: text, label: City, required: true}]
submit: {kind: chat, label: Send}
` + "```\n"}

func TestAFormIsPresentedByLinkAndItsSubmissionRead(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Code: "sales", Name: "Sales"}, visitSkill)
	session, other := s.connect(s.browser), s.connect(s.browser)
	s.has(s.call(session, "forms_list", `{}`, false), "skill:visit:visit")
	s.has(s.call(session, "forms_present", `{"key":"skill:visit:none"}`, true), `"code":"NOT_FOUND"`)
	s.has(s.call(s.connectWith(s.readOnlyToken(), "", nil), "forms_present", `{"key":"skill:visit:visit"}`, true), "read_only_token")

	var progress struct{ ID, URL, Status, SubmissionID string }
	s.check(json.Unmarshal([]byte(s.call(session, "forms_present", `{"key":"skill:visit:visit","prefill":{"main":{"city":"苏州"}}}`, false)), &progress))
	s.has(progress.URL, "/decide/"+progress.ID)
	s.has(s.call(session, "forms_list", `{}`, false), `"instances":[{"id":"`+progress.ID+`","key":"skill:visit:visit","step":0,"status":"editing"}]`)
	s.has(s.call(other, "forms_list", `{}`, false), `"instances":[]`)
	_, err := s.forms.Do(t.Context(), s.browser, progress.ID, form.Command{Action: "next"})
	s.check(err)

	asked := `{"id":"` + progress.ID + `"}`
	s.check(json.Unmarshal([]byte(s.call(session, "countersign_form_status", asked, false)), &progress))
	submission := `{"submissionId":"` + progress.SubmissionID + `"}`
	s.has(s.call(session, "forms_read_submission", submission, false), `"values":{"main":{"city":"苏州"}}`)
	s.call(other, "countersign_form_status", asked, true)
	s.has(s.call(other, "forms_read_submission", submission, true), `"code":"NOT_FOUND"`)

	// The outside agent answers the submission, and no turn of ours.
	conversations, err := s.assistant.Conversations(t.Context(), s.browser, "", 10)
	if s.check(err); len(conversations) != 1 || conversations[0].LastSeq != 2 || conversations[0].Title != "Plan a visit" {
		t.Errorf("got %+v", conversations)
	}
}

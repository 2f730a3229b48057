package model_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/outbound"
)

const apiKey = "sk-made-up-key"

type bench struct {
	*gatetest.Fixture
	*model.Store
	t *testing.T
}

func newBench(t *testing.T) *bench {
	b := &bench{Fixture: gatetest.New(t), t: t}
	b.open(outbound.Network{})
	return b
}

func (b *bench) open(network outbound.Network) {
	var err error
	if b.Store, err = model.Open(b.t.Context(), b.DB, b.Keys, network); err != nil {
		b.t.Fatal(err)
	}
	b.Backoff = []time.Duration{0, 0}
	b.t.Cleanup(b.Close)
}

func (b *bench) edit(fn func(*model.Editor) error) error {
	return b.Log.Configure(b.t.Context(), audit.Bundle, func(tx *audit.Tx) error { return b.Store.Edit(b.t.Context(), tx, fn) })
}

func (b *bench) tryPut(code string, spec model.Spec, key *string) error {
	return b.edit(func(e *model.Editor) error {
		_, err := e.Put(code, spec, key)
		return err
	})
}

func (b *bench) put(code string, spec model.Spec) *model.Model {
	b.t.Helper()
	if err := b.tryPut(code, spec, new(apiKey+"\n")); err != nil {
		b.t.Fatal(err)
	}
	return b.Model(code)
}

var greeting = model.Request{System: "Be brief.", Messages: []model.Message{{Text: "Hello"}}}

// ask also checks that the text which was streamed is the reply's.
func (b *bench) ask(m *model.Model, request model.Request) (model.Reply, error) {
	b.t.Helper()
	var streamed strings.Builder
	reply, err := b.Ask(b.t.Context(), m, func(*model.Model) (model.Request, error) { return request, nil }, func(text string) { streamed.WriteString(text) })
	if streamed.String() != reply.Text {
		b.t.Errorf("%q was streamed, and the reply is %q", &streamed, reply.Text)
	}
	return reply, err
}

func TestTheKeyIsSealedAndBoundToItsHost(t *testing.T) {
	b, server := newBench(t), modeltest.New(t, modeltest.Say("a"), modeltest.Say("b"))
	t.Setenv("OPENAI_API_KEY", "from-the-environment")
	spec := server.Spec(model.OpenAI)
	b.put("main", spec)
	spec.BaseURL += "/chat/completions/"
	if err := b.tryPut("main", spec, nil); err != nil {
		t.Fatal(err)
	}
	b.open(outbound.Network{})
	if _, err := b.ask(b.Default(), greeting); err != nil || server.Last().Header.Get("Authorization") != "Bearer "+apiKey {
		t.Errorf("after a restart: %v, %v", err, server.Last().Header)
	}
	if strings.Contains(b.Stored("models", "audit_entries"), apiKey) {
		t.Error("the key is stored in the clear")
	}
	if err := b.tryPut("main", modeltest.New(t).Spec(model.OpenAI), nil); !errors.Is(err, fault.Invalid) {
		t.Errorf("another host takes the key: %v", err)
	}
	if err := b.tryPut("main", spec, new("")); err != nil {
		t.Fatal(err)
	}
	if _, err := b.ask(b.Default(), greeting); err != nil || server.Last().Header.Get("Authorization") != "" {
		t.Errorf("without a key: %v, %v", err, server.Last().Header)
	}
}

func TestTheDefaultModelAndFallbacks(t *testing.T) {
	t.Parallel()
	b, spec := newBench(t), modeltest.New(t).Spec(model.OpenAI)
	with := func(change func(*model.Spec)) model.Spec {
		changed := spec
		change(&changed)
		return changed
	}
	for _, step := range []struct {
		code string
		spec model.Spec
	}{
		{"backup", spec},
		{"main", with(func(s *model.Spec) { s.Fallback = "backup" })},
		{"default", spec},
		{"marked", with(func(s *model.Spec) { s.Default = true })},
		{"newer", with(func(s *model.Spec) { s.Default = true })},
	} {
		if b.put(step.code, step.spec); b.Default().Code != step.code {
			t.Errorf("the default is %s, want %s", b.Default().Code, step.code)
		}
	}
	for words, err := range map[string]error{
		`fallback "backup"`: b.edit(func(e *model.Editor) error { return e.Remove("backup") }),
		"own fallback":      b.tryPut("x", with(func(s *model.Spec) { s.Fallback = "x" }), nil),
		"context window":    b.tryPut("x", with(func(s *model.Spec) { s.ContextWindow = 128 }), nil),
		"no query":          b.tryPut("x", with(func(s *model.Spec) { s.BaseURL += "?key=1" }), nil),
		"not ASCII":         b.tryPut("x", spec, new("sk－1")),
	} {
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestALinkLocalAddressIsNotDialled(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.open(outbound.Network{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("fe80::1")}, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			t.Errorf("%s was dialled", address)
			return nil, net.ErrClosed
		},
	})
	if _, err := b.ask(b.put("main", model.Spec{BaseURL: "http://model.test/v1", Model: "any"}), greeting); !errors.Is(err, model.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

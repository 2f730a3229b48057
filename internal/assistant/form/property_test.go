package form_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/exact"
)

// walker edits and moves at random, and keeps its own account of what the member has entered and seen.
type walker struct {
	*desk
	random *rand.Rand
	typed  map[string]any
	// unseen are the fields that the member has neither edited nor confirmed since one that they rest on changed.
	unseen map[string]bool
	// lastTrip is the input of the first step's last write.
	lastTrip string
}

var (
	fieldsOf = [][]string{{"place", "mode", "km"}, {"amount", "note"}, {"sure"}}
	choices  = map[string][]any{"place": {"上海", "北京", ""}, "mode": {"car", "train"}, "km": {"12", "340", "far"},
		"amount": {"1.00", "20.50", "1.234"}, "note": {"a", "b"}, "sure": {true, true, false}}
	restingOn = map[string][]string{"place": {"amount", "note"}, "mode": {"km"}, "amount": {"note"}}
)

func (w *walker) shows(name string) bool { return name != "km" || w.typed["mode"] == "car" }

func (w *walker) move() {
	name := fieldsOf[w.form.Step][w.random.IntN(len(fieldsOf[w.form.Step]))]
	switch roll := w.random.IntN(10); {
	case roll < 3:
		value := choices[name][w.random.IntN(len(choices[name]))]
		if w.do(string(exact.Encode(map[string]any{name: value}))); value == w.typed[name] {
			return
		}
		w.typed[name], w.unseen[name] = value, false
		for _, dependant := range restingOn[name] {
			w.unseen[dependant] = true
		}
		w.unseen["sure"] = name != "sure"
		if name != "sure" {
			w.typed["sure"] = false
		}
	case roll < 5 && w.shows(name):
		if w.do("confirmField " + name); len(w.form.Issues) == 0 {
			w.unseen[name] = false
		}
	case roll < 6:
		w.do("previous")
	default:
		w.next()
	}
}

// input is what an operation should be sent of the named fields.
func (w *walker) input(arguments map[string]any, names ...string) string {
	for _, name := range names {
		if value := w.typed[name]; value != nil && w.shows(name) {
			arguments[name] = value
		}
	}
	return strings.Replace(strings.Replace(string(exact.Encode(arguments)), `"12"`, "12", 1), `"340"`, "340", 1)
}

func (w *walker) next() {
	step, trips, claims := w.form.Step, len(w.sent("/trips")), len(w.sent("/claims"))
	w.do("next")
	passed := w.form.Step > step || w.form.Status == form.Completed
	var wantTrips, wantClaims []string
	if input := w.input(map[string]any{}, "place", "km"); passed && step == 0 && input != w.lastTrip {
		wantTrips, w.lastTrip = []string{input}, input
	} else if passed && step == 2 {
		wantClaims = []string{w.input(map[string]any{"draftId": 9007199254740993}, "amount", "note", "km")}
	}
	bodies := func(requests []received) (all []string) {
		for _, request := range requests {
			all = append(all, request.body)
		}
		return all
	}
	if got, want := fmt.Sprint(bodies(w.sent("/trips")[trips:]), bodies(w.sent("/claims")[claims:])), fmt.Sprint(wantTrips, wantClaims); got != want {
		w.t.Fatalf("a click on step %d sent %s, want %s", step, got, want)
	}
	for _, names := range fieldsOf[:step+1] {
		for _, name := range names {
			if passed && w.shows(name) && w.unseen[name] {
				w.t.Fatalf("step %d was passed with %s stale", step, name)
			}
		}
	}
}

// No hidden field reaches an answer, no stale value is submitted, and no write repeats.
func TestRandomEditsAndNavigation(t *testing.T) {
	t.Parallel()
	const walks, moves = 30, 400
	d, completed, hidden := newDesk(t, toSystem(lookedUp)), 0, 0
	for seed := range uint64(walks) {
		w := &walker{desk: d.open(), random: rand.New(rand.NewPCG(seed, 5)), typed: map[string]any{}, unseen: map[string]bool{}}
		for i := 0; i < moves && d.form.Status == form.Editing; i++ {
			w.move()
		}
		if d.form.Status == form.Completed {
			if completed++; w.typed["km"] != nil && !w.shows("km") {
				hidden++
			}
		}
	}
	if completed < walks/2 || hidden == 0 {
		t.Errorf("too little was tried: %d walks ended, %d of them with a hidden draft", completed, hidden)
	}
}

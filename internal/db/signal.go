package db

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	signalChannel = `'countersign_' || md5(current_schema())`
	// maxSignalBytes is below PostgreSQL's limit for one notification.
	maxSignalBytes = 7000
	// signalPause lets a busy node's signals share a notification.
	signalPause = 5 * time.Millisecond
)

// signals are hints that there is something to look at. One can be lost, so
// nothing but promptness may rest on it.
type signals struct {
	mu        sync.Mutex
	listeners map[string][]func(key string)
	unsent    map[string]bool
	ready     chan struct{}
}

// OnSignal has hear told of each signal on a topic, from any node. An empty key means that some may have been missed. It must not block.
func (d *DB) OnSignal(topic string, hear func(key string)) {
	s := &d.signals
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[topic] = append(s.listeners[topic], hear)
}

// Signal tells every node's listeners. The key is a short id, without spaces.
func (d *DB) Signal(topic, key string) {
	d.signals.tell(topic, key)
	d.SignalOthers(topic, key)
}

// SignalOthers is [DB.Signal] without this node.
func (d *DB) SignalOthers(topic, key string) {
	s := &d.signals
	if !d.postgres || d.node == 0 {
		return
	}
	s.mu.Lock()
	s.unsent[topic+":"+key] = true
	s.mu.Unlock()
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *signals) tell(topic, key string) {
	s.mu.Lock()
	listeners := s.listeners[topic]
	s.mu.Unlock()
	for _, hear := range listeners {
		hear(key)
	}
}

func (s *signals) missed() {
	s.mu.Lock()
	var all []func(string)
	for _, listeners := range s.listeners {
		all = append(all, listeners...)
	}
	s.mu.Unlock()
	for _, hear := range all {
		hear("")
	}
}

func (s *signals) receive(own Node, payload string) {
	sender, batch, _ := strings.Cut(payload, " ")
	if sender == strconv.Itoa(int(own)) {
		return
	}
	for signal := range strings.FieldsSeq(batch) {
		topic, key, _ := strings.Cut(signal, ":")
		s.tell(topic, key)
	}
}

// sendSignals notifies outside the transactions that caused them: a notification
// within one would make all such transactions commit one at a time.
func (d *DB) sendSignals(ctx context.Context) {
	for {
		select {
		case <-d.signals.ready:
		case <-ctx.Done():
		}
		for batch := d.signals.take(); batch != ""; batch = d.signals.take() {
			sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
			_, err := d.readers.ExecContext(sending, `SELECT pg_notify(`+signalChannel+`, $1)`, fmt.Sprint(d.node, batch))
			if cancel(); err != nil {
				break
			}
		}
		if ctx.Err() != nil {
			return
		}
		time.Sleep(signalPause)
	}
}

func (s *signals) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var batch strings.Builder
	for signal := range s.unsent {
		if batch.Len() > maxSignalBytes {
			break
		}
		batch.WriteString(" " + signal)
		delete(s.unsent, signal)
	}
	return batch.String()
}

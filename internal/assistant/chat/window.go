package chat

import "github.com/countersign/countersign/internal/assistant/model"

// fit returns as much of a transcript as has room.
//
// It replays the transcript's growth. Whenever that outgrows its room, it is
// brought down to half: first by leaving out the results of earlier turns, then
// those turns. The start therefore stays the same for many requests, which is
// what providers' caches need.
func fit(passages []passage, room int) (messages []model.Message, fits bool) {
	sizes := make([]int, len(passages))
	start, turnStart, shortened, total := 0, 0, 0, 0
	shorten := func(until, target int) {
		for shortened = max(shortened, start); shortened < until && total > target; shortened++ {
			if p := &passages[shortened]; p.short != nil {
				p.full = *p.short
				total, sizes[shortened] = total-sizes[shortened]+p.full.Tokens(), p.full.Tokens()
			}
		}
	}
	for i, p := range passages {
		if p.opens {
			turnStart = i
		}
		sizes[i] = p.full.Tokens()
		if total += sizes[i]; total <= room {
			continue
		}
		shorten(turnStart, room/2)
		for ; start < turnStart && (total > room/2 || start > 0 && !passages[start].opens); start++ {
			total -= sizes[start]
		}
		shorten(i+1, room)
	}
	if start > 0 {
		messages = append(messages, model.Message{Text: noticeMark + " Earlier turns are left out to save room."})
	}
	for _, p := range passages[start:] {
		messages = append(messages, p.full)
	}
	return messages, total <= room
}

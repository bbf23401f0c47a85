package parquet

// dictionary holds a chunk's repeated values, each rendered once as JSON.
type dictionary struct {
	text     []byte
	bounds   []uint32 // value i is text[bounds[i]:bounds[i+1]]
	problems map[uint32]error
}

func (d *dictionary) reset() {
	*d = dictionary{text: d.text[:0], bounds: append(d.bounds[:0], 0)}
}

func (d *dictionary) len() int { return len(d.bounds) - 1 }

func (d *dictionary) add(render renderer, value []byte) {
	var problem error
	if d.text, problem = render(d.text, value); problem != nil {
		if d.problems == nil {
			d.problems = map[uint32]error{}
		}
		d.problems[uint32(d.len())] = problem
	}
	d.bounds = append(d.bounds, uint32(len(d.text)))
}

func (d *dictionary) append(dst []byte, i uint32) (_ []byte, problem error) {
	if d.problems != nil {
		problem = d.problems[i]
	}
	return append(dst, d.text[d.bounds[i]:d.bounds[i+1]]...), problem
}

// size is about how many bytes d takes.
func (d *dictionary) size() int64 { return int64(cap(d.text) + 4*cap(d.bounds)) }

// loadDictionary renders the n plain values of a dictionary page.
func (c *column) loadDictionary(data []byte, n int) {
	d := &c.dictionary
	before := d.size()
	d.reset()
	c.values, c.offsets = data, nil
	for range n {
		d.add(c.render, c.take())
		checkPageSize(int64(len(d.text) + 4*len(d.bounds) + 64*len(d.problems)))
	}
	c.pages.file.hold(d.size() - before)
}

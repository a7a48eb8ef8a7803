import fc from 'fast-check';
import t from 'tap';
import { UserError } from '../../core/user-error.ts';
import { parseTraffic } from '../../facts/traffic/read.ts';

const readAll = (text, options, topics = ['orders']) =>
  parseTraffic(text, 'traffic', topics, options).map(({ startMs, times, rates }) => ({ startMs, times: [...times], rates: [...rates] }));
const read = (text, options) => readAll(text, options)[0];

const startMs = Date.UTC(2026, 3, 17, 13, 0);
const unix = [0, 60, 120].map((second) => startMs / 1000 + second);
const iso = unix.map((second) => new Date(second * 1000).toISOString());
const wanted = { startMs, times: [0, 60, 120, 180], rates: [1200.5, 0, 7] };
const table = (header, times, rates = wanted.rates, separator = ',') =>
  [header, ...times.map((time, row) => `${time}${separator}${rates[row]}`)].join('\n');
const minutes = (spell) => ['00', '01', '02'].map(spell);
const matrix = (...series) => JSON.stringify({ status: 'success', data: { resultType: 'matrix', result: series } });
const series = (metric, rates = wanted.rates) => ({ metric, values: unix.map((second, row) => [second, String(rates[row])]) });

t.test('the same traffic, as tools save it', async (t) => {
  const spellings = {
    plain: table('time,messages_per_second', iso),
    'no header': table('', iso),
    'CRLF, a title, blank rows and a total': `Orders 2026\r\n\r\n${table('time,rate\n,msg/s', iso).replaceAll('\n', '\r\n')}\r\n,\r\nTotal,1207.5\r\n`,
    'newest first': table('time,rate', iso.toReversed(), wanted.rates.toReversed()),
    'a row twice': `${table('time,rate', iso)}\n${iso[2]},7`,
    'rate first': table('rate,time', wanted.rates, iso),
    'row numbers': table(
      ',time,rate',
      iso.map((time, row) => `${row},${time}`),
    ),
    'an offset': table(
      'time,rate',
      minutes((minute) => `2026-04-17T15:${minute}:00+02:00`),
    ),
    Grafana: table(
      '"Time","sum(rate(messages_total[1m]))"',
      minutes((minute) => `2026-04-17 13:${minute}:00`),
    ),
    'Grafana, formatted for Excel': table(
      'sep=,\n"Time","orders"',
      unix.map((second) => second * 1000),
      ['1.2005K ops/s', '0 ops/s', '7 ops/s'],
    ),
    'Grafana, series as rows': table(
      'Series;Time;Value',
      iso.map((time) => `orders;${time}`),
      wanted.rates,
      ';',
    ),
    German: table(
      'Zeit;Rate',
      minutes((minute) => `17.04.2026 13:${minute}`),
      ['1.200,5', '0', '7'],
      ';',
    ),
    American: table(
      'Time,Rate',
      minutes((minute) => `4/17/26 1:${minute} PM`),
      ['"1,200.5"', '0', '7'],
    ),
    British: table(
      'Date\tTime\tRate',
      minutes((minute) => `17/04/2026\t13:${minute}`),
      wanted.rates,
      '\t',
    ),
    'month names': table(
      'time,rate',
      minutes((minute) => `"Apr 17, 2026 13:${minute}"`),
    ),
    'Unix seconds': table('ts,rate', unix),
    'spreadsheet days': table(
      'time,rate',
      unix.map((second) => (second / 86_400 + 25_569).toFixed(6)),
    ),
    'more columns': table(
      'time,lag,messages_per_second',
      iso.map((time) => `${time},99`),
    ),
    Prometheus: matrix(series({})),
    'Prometheus, with other topics': matrix(series({ topic: 'other' }, [1, 2, 3]), series({ topic: 'orders' })),
    promtool: JSON.stringify([series({})]),
  };
  for (const [name, text] of Object.entries(spellings)) t.strictSame(read(text), wanted, name);
  t.strictSame(read(table('seconds,rate', [0, 60, 120])), { ...wanted, startMs: undefined }, 'seconds from the start');
  const two = table(
    'time,refunds,orders',
    iso.map((time) => `${time},3`),
  );
  t.same(
    readAll(two, {}, ['orders', 'refunds']).map(({ rates }) => rates),
    [wanted.rates, [3, 3, 3]],
    'a column for each topic',
  );
});

t.test('what is unclear gets a message, and a flag settles it', async (t) => {
  const unclearDates = table(
    'time,rate',
    minutes((minute) => `01/02/2026 13:${minute}`),
  );
  const thousands = table('time;rate', iso, ['1,200', '0', '7'], ';');
  const gap = table('time,rate', [0, 60, 120, 300], [1, 2, 3, 4]);
  const columns = table(
    'time,in,out',
    iso.map((time) => `${time},3`),
  );
  const refused = [
    [unclearDates, /^traffic:2: .*"01\/02\/2026 13:00" is ambiguous.*--date-order/],
    [thousands, /^traffic:2: "1,200" is ambiguous.*--decimal/],
    [gap, /^traffic:5: a gap: no value between second 120 and second 300.*--gaps/],
    [table('time,rate', iso, [1, '', 3]), /a gap/],
    [matrix(series({}, [1, 'NaN', 3])), /a gap/],
    [columns, /2 series \("in", "out"\).*--column/],
    [matrix(series({ partition: '0', topic: 'orders' }), series({ partition: '1', topic: 'orders' })), /2 series/],
    [table('time,rate', [iso[0], iso[0], iso[1]]), /appears twice/],
    [table('time,rate', iso, ['1,5', 2, 3]), /:2: .*more than 2 fields/],
    [table('time,rate', iso, [1, -2, 3]), /:3: -2 .* cannot be/],
    [table('time,rate', iso, [1, 'many', 3]), /:3: "many" is not a number/],
    [matrix(series({}, [1, '1e999', 3])), /Infinity .* cannot be/],
    [table('time,rate', [iso[0], '2026-02-30 10:00', iso[2]]), /:3: "2026-02-30 10:00" is not a time/],
    [table('time,messages per minute', iso), /not in messages a second/],
    [matrix(series({ __name__: 'kafka_topic_partition_current_offset' })), /not in messages a second/],
    [table('time,rate', [0, 2_000_000]), /the limit is 35/],
    [table('time,rate', [iso[0]]), /at least two samples/],
    ['{"status":"error","error":"bad query"}', /query failed: "bad query"/],
    [matrix({ metric: {}, value: [1, '2'] }), /query_range/],
    [matrix(), /matched no series/],
    ['', /no row holds/],
  ];
  for (const [text, message] of refused) t.throws(() => read(text), { message }, String(message));

  const oneOfTwo = (options) => readAll(table('time,orders', iso), options, ['orders', 'refunds']);
  t.throws(() => oneOfTwo(), /only "orders", and the object reads more topics/);
  t.same(oneOfTwo({ column: 'orders' }), [wanted]);
  t.equal(read(unclearDates, { dateOrder: 'dmy' }).startMs, Date.UTC(2026, 1, 1, 13));
  t.equal(read(unclearDates, { dateOrder: 'mdy' }).startMs, Date.UTC(2026, 0, 2, 13));
  t.same(
    ['point', 'comma'].map((decimal) => read(thousands, { decimal }).rates[0]),
    [1200, 1.2],
  );
  t.match(read(gap, { gaps: 'hold' }), { times: [0, 60, 120, 300, 360], rates: [1, 2, 3, 4] });
  t.match(read(gap, { gaps: 'zero' }), { times: [0, 60, 120, 180, 300, 360], rates: [1, 2, 3, 0, 4] });
  t.strictSame(read(columns, { column: 'out' }), wanted);
});

t.test('any rates come back as written', async (t) => {
  const rates = fc.array(
    fc.nat(1e9).map((tenths) => tenths / 10),
    { minLength: 2, maxLength: 8 },
  );
  const property = fc.property(rates, fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN'), (values, locale) => {
    const cells = values.map((value) => value.toLocaleString(locale, { minimumFractionDigits: 1 }));
    return (
      read(
        table(
          'time;rate',
          values.map((_, row) => unix[0] + row * 15),
          cells,
          ';',
        ),
      ).rates.join() === values.join()
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 200 }));
});

t.test('a damaged file gives sound traffic or a message', async (t) => {
  const texts = fc.constantFrom(table('time,rate', iso), table('t;r', unix, wanted.rates, ';'), matrix(series({})));
  const property = fc.property(
    texts,
    fc.nat(200),
    fc.nat(6),
    fc.string({ unit: fc.constantFrom(...'09,;."\n-e:/[{ '), maxLength: 4 }),
    (text, at, cut, insert) => {
      try {
        const { times, rates } = read(text.slice(0, at) + insert + text.slice(at + cut));
        return rates.every((rate, row) => rate >= 0 && Number.isFinite(rate) && times[row + 1] > times[row]);
      } catch (error) {
        return error instanceof UserError;
      }
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1500 }));
});

t.test("time from the start is in the unit that its column's title names", async (t) => {
  const titles = { minute: 60, 'Time (min)': 60, elapsedHours: 3600, t_ms: 0.001, time: 1, 'seconds of day': 1 };
  for (const [title, unit] of Object.entries(titles)) {
    t.equal(parseTraffic(`${title},rate\n0,5\n100,6\n200,7\n`, 'f.csv', [''])[0].times[1], 100 * unit, title);
  }
});

/* Small pictures as inline SVG. Their size does not grow with the visits or ranks: many share a column. */
#include <math.h>

#include "output/html.h"

enum {
    /* A trace's plot */
    WIDTH = 300,
    HEIGHT = 124,
    LEFT = 52,
    TOP = 8,
    COLUMNS = 240,
    BOTTOM = 106,
    MOST_DOTTED = 24,
    MOST_PLOTS = 12,

    /* A variable's */
    STRIP_WIDTH = 132,
    STRIP_HEIGHT = 34,
    STRIP_MARGIN = 3,
    STRIP_COLUMNS = 42,
    FEWEST_STRIP_RANKS = 4,
    MOST_STRIP_RANKS = 1 << 22,

    /* A cycle's */
    RING_SIZE = 190,
    RING_RADIUS = 70,
    STOP_RADIUS = 19,
    MOST_STOPS = 6,
};

struct scale {
    double least, most;
    bool is_logarithmic;
};

/* From 0 to 1. Halved first, since the difference of two finite numbers may not be finite. */
static double scale_share(struct scale scale, double value)
{
    double share = scale.is_logarithmic
                       ? (log(value) - log(scale.least)) / (log(scale.most) - log(scale.least))
                       : (value / 2 - scale.least / 2) / (scale.most / 2 - scale.least / 2);
    return isfinite(share) ? fmin(fmax(share, 0), 1) : 0.5;
}

/* The numbers that fall on one column. */
struct bucket {
    double least, most;
    bool has_number, has_nan, has_odd;
};

static void bucket_add(struct bucket *bucket, double number)
{
    if (isnan(number))
        return;
    bucket->least = bucket->has_number ? fmin(bucket->least, number) : number;
    bucket->most = bucket->has_number ? fmax(bucket->most, number) : number;
    bucket->has_number = true;
}

struct plot {
    const struct trace_column *column;
    struct scale across, up;
    struct buffer *out;
};

static double y_of(const struct plot *plot, double value)
{
    return BOTTOM - (BOTTOM - TOP) * scale_share(plot->up, value);
}

/* `line` is the index of one of the trace's ranks, or -1 for all of them. */
static void fill_buckets(const struct plot *plot, int line, struct bucket *buckets)
{
    VEC_EACH(sample, &plot->column->samples) {
        struct bucket *bucket = &buckets[lround(COLUMNS * scale_share(plot->across, (double)sample->visit))];
        bucket_add(bucket, line < 0 ? sample->least : sample->of_rank[line]);
        bucket_add(bucket, line < 0 ? sample->most : sample->of_rank[line]);
        bucket->has_nan |= sample->has_nan;
    }
}

/* Out along the largest numbers and back along the least, which for one number a column is a line. */
static void put_series(const struct plot *plot, int line, const char *colour)
{
    struct bucket buckets[COLUMNS + 1] = { 0 };
    AUTO(buffer_deinit) struct buffer path = { 0 }, dots = { 0 };
    fill_buckets(plot, line, buckets);
    for (int step = 0; step <= 2 * COLUMNS + 1; step++) {
        int x = step <= COLUMNS ? step : 2 * COLUMNS + 1 - step;
        if (!buckets[x].has_number)
            continue;
        double y = y_of(plot, step <= COLUMNS ? buckets[x].most : buckets[x].least);
        buffer_printf(&path, "%c%d %.1f", path.size ? 'L' : 'M', LEFT + x, y);
        buffer_printf(&dots, "M%d %.1fh0", LEFT + x, y);
    }
    if (path.size)
        buffer_printf(plot->out, "<path class=\"line band %s\" d=\"%sZ\"/>", colour, path.data);
    if (path.size && plot->column->samples.count <= MOST_DOTTED)
        buffer_printf(plot->out, "<path class=\"line dots %s\" d=\"%s\"/>", colour, dots.data);
}

static void put_nans(const struct plot *plot)
{
    struct bucket buckets[COLUMNS + 1] = { 0 };
    AUTO(buffer_deinit) struct buffer ticks = { 0 };
    fill_buckets(plot, -1, buckets);
    for (int x = 0; x <= COLUMNS; x++)
        if (buckets[x].has_nan)
            buffer_printf(&ticks, "M%d %dv%d", LEFT + x, ticks.size ? BOTTOM - 4 : TOP,
                          ticks.size ? 4 : BOTTOM - TOP);
    if (ticks.size)
        buffer_printf(plot->out, "<path class=\"line nan\" d=\"%s\"/>", ticks.data);
}

static void put_label(struct buffer *out, int x, double y, const char *anchor, struct phrase text)
{
    buffer_printf(out, "<text x=\"%d\" y=\"%.0f\" text-anchor=\"%s\">%s</text>", x, y, anchor, text.text);
}

static struct phrase axis_number(double number)
{
    return phrase_format(fabs(number) >= 100 && fabs(number) < 1e7 ? "%.0f" : "%.3g", number);
}

static void put_axes(const struct plot *plot)
{
    struct buffer *out = plot->out;
    buffer_printf(out, "<path class=\"axis\" d=\"M%d %dh%dM%d %dh%d\"/>", LEFT, TOP, COLUMNS, LEFT, BOTTOM,
                  COLUMNS);
    put_label(out, LEFT - 6, y_of(plot, plot->up.most) + 3, "end", axis_number(plot->up.most));
    if (plot->up.least < plot->up.most)
        put_label(out, LEFT - 6, BOTTOM + 3, "end", axis_number(plot->up.least));
    put_label(out, LEFT, HEIGHT - 4, "start", phrase_format("%.0f", plot->across.least));
    put_label(out, LEFT + COLUMNS / 2, HEIGHT - 4, "middle", phrase_format("visit"));
    put_label(out, LEFT + COLUMNS, HEIGHT - 4, "end", phrase_format("%.0f", plot->across.most));
}

/* What the plots of a trace have in them, for its key. */
struct drawn {
    size_t count;
    bool has_lines, has_band, has_nan;
};

static void plot_column(const struct trace *trace, const struct trace_column *column, struct drawn *drawn,
                        struct buffer *out)
{
    static const double widest_linear_ratio = 1e4;
    struct bucket all = { 0 };
    bool do_ranks_differ = false;
    VEC_EACH(sample, &column->samples) {
        bucket_add(&all, sample->least);
        bucket_add(&all, sample->most);
        all.has_nan |= sample->has_nan;
        do_ranks_differ |= sample->least < sample->most || (sample->has_nan && sample->least == sample->most);
    }
    if (column->samples.count < 2 || !all.has_number)
        return;
    struct plot plot = {
        .column = column,
        .across = { (double)trace->hits.items[0].visit,
                    (double)trace->hits.items[trace->hits.count - 1].visit, false },
        .up = { all.least, all.most, all.least > 0 && all.most > all.least * widest_linear_ratio },
        .out = out,
    };
    html_printf(out, "<figure><figcaption><code>%s</code> <small>%s%s</small></figcaption>", column->name,
                do_ranks_differ || rankset_count(trace->ranks) < 2 ? "" : "same on every rank ",
                plot.up.is_logarithmic ? "(log scale)" : "");
    html_printf(out, "<svg role=\"img\" aria-label=\"%s by visit\"", column->name);
    buffer_printf(out, " viewBox=\"0 0 %d %d\">", WIDTH, HEIGHT);
    put_axes(&plot);
    bool has_lines = do_ranks_differ && rankset_count(trace->ranks) <= TRACE_MOST_LINES;
    for (int line = 0; has_lines && line < (int)rankset_count(trace->ranks); line++)
        put_series(&plot, line, phrase_format("c%d", line).text);
    if (!has_lines)
        put_series(&plot, -1, do_ranks_differ || rankset_count(trace->ranks) < 2 ? "c0" : "all");
    put_nans(&plot);
    buffer_puts(out, "</svg></figure>\n");
    drawn->count++;
    drawn->has_lines |= has_lines;
    drawn->has_band |= do_ranks_differ && !has_lines;
    drawn->has_nan |= all.has_nan;
}

void html_plot_trace(const struct trace *trace, struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer figures = { 0 };
    struct drawn drawn = { 0 };
    for (size_t i = 0; i < trace->columns.count && drawn.count < MOST_PLOTS; i++)
        plot_column(trace, &trace->columns.items[i], &drawn, &figures);
    if (!drawn.count)
        return;
    buffer_printf(out, "<div class=\"plots\">%s</div><div class=\"key\">", figures.data);
    int line = 0;
    if (drawn.has_lines)
        RANKSET_EACH(rank, trace->ranks)
            buffer_printf(out, "<span class=\"c%d\">rank %u</span> ", line++, rank);
    buffer_puts(out,
                drawn.has_band ? "<span class=\"c0\">from the least to the most of any rank</span> " : "");
    buffer_puts(out, drawn.has_nan ? "<span class=\"nan\">NaN</span></div>\n" : "</div>\n");
}

static void put_strip_column(const struct bucket *bucket, struct scale up, double x, struct buffer *out)
{
    const int height = STRIP_HEIGHT - 2 * STRIP_MARGIN;
    if (bucket->has_nan)
        buffer_printf(out, "<path class=\"line nan\" d=\"M%.0f %dv%d\"/>", x, STRIP_MARGIN, height);
    if (bucket->has_number)
        buffer_printf(out, "<path class=\"line dots %s\" d=\"M%.0f %.0fV%.0f\"/>",
                      bucket->has_odd ? "far" : "c0", x,
                      STRIP_MARGIN + height * (1 - scale_share(up, bucket->most)),
                      STRIP_MARGIN + height * (1 - scale_share(up, bucket->least)));
}

bool html_can_plot(const struct variable *variable)
{
    uint64_t count = rankset_count(variable->ranks);
    return variable->least && variable->distinct > 1 && !variable->is_rank && count >= FEWEST_STRIP_RANKS &&
           count <= MOST_STRIP_RANKS;
}

void html_plot_variable(const struct variable *variable, struct buffer *out)
{
    if (!html_can_plot(variable))
        return;
    struct scale across = { rankset_next(variable->ranks, 0), 0, false };
    RANKSET_EACH(rank, variable->ranks)
        across.most = rank;
    struct bucket buckets[STRIP_COLUMNS + 1] = { 0 };
    VEC_EACH(variant, &variable->variants) {
        RANKSET_EACH(rank, variant->ranks) {
            struct bucket *bucket = &buckets[lround(STRIP_COLUMNS * scale_share(across, rank))];
            bucket_add(bucket, variant->is_number ? variant->number : NAN);
            bucket->has_nan |= variant->has_nan;
            bucket->has_odd |= variant->is_odd;
        }
    }
    buffer_printf(out, "<svg role=\"img\" width=\"%d\" height=\"%d\">", STRIP_WIDTH, STRIP_HEIGHT);
    html_printf(out, "<title>%s by rank, from %s to %s</title>", variable->name, variable->least->text,
                variable->most->text);
    buffer_printf(out, "<path class=\"axis\" d=\"M.5 0V%d.5H%d\"/>", STRIP_HEIGHT - 1, STRIP_WIDTH);
    struct scale up = { variable->least->number, variable->most->number, false };
    for (int i = 0; i <= STRIP_COLUMNS; i++)
        put_strip_column(&buckets[i], up,
                         STRIP_MARGIN + (double)i * (STRIP_WIDTH - 2 * STRIP_MARGIN) / STRIP_COLUMNS, out);
    buffer_puts(out, "</svg>");
}

/* Clockwise from the top. */
static struct phrase ring_point(double angle, double radius)
{
    return phrase_format("%.1f %.1f", RING_SIZE / 2.0 + radius * sin(angle),
                         RING_SIZE / 2.0 - radius * cos(angle));
}

static void put_arrow(double from, double to, struct buffer *out)
{
    static const double clearance = (STOP_RADIUS + 3.0) / RING_RADIUS, head = 9.0 / RING_RADIUS, barb = 4.5;
    from += clearance;
    to -= clearance;
    buffer_printf(out, "<path class=\"line\" d=\"M%sA%d %d 0 %d 1 %s\"/>", ring_point(from, RING_RADIUS).text,
                  RING_RADIUS, RING_RADIUS, to - head - from > M_PI, ring_point(to - head, RING_RADIUS).text);
    buffer_printf(out, "<polygon points=\"%s %s %s\"/>", ring_point(to, RING_RADIUS).text,
                  ring_point(to - head, RING_RADIUS + barb).text,
                  ring_point(to - head, RING_RADIUS - barb).text);
}

void html_plot_cycle(const json_t *event, struct buffer *out)
{
    const json_t *cycle = json_object_get(event, "cycle");
    size_t count = json_array_size(cycle), stops = min_u64(count, MOST_STOPS);
    AUTO(free) char *words_for_it = wording_cycle(event);
    if (!words_for_it)
        return;
    html_printf(out, "<figure class=\"cycle\"><svg class=\"nan\" role=\"img\" aria-label=\"Cycle: %s\"",
                words_for_it);
    buffer_printf(out, " width=\"%d\" height=\"%d\">", RING_SIZE, RING_SIZE);
    for (size_t i = 0; i < stops; i++) {
        double step = 2 * M_PI / (double)stops, angle = step * (double)i - (stops == 2 ? M_PI / 2 : 0);
        json_int_t rank = json_integer_value(json_array_get(cycle, i + 1 == stops ? count - 1 : i));
        bool stands_for_many = count > stops && i + 2 == stops;
        put_arrow(angle, angle + step, out);
        buffer_printf(out, "<g transform=\"translate(%s)\">", ring_point(angle, RING_RADIUS).text);
        if (stands_for_many)
            buffer_puts(out, "<text y=\"2\">. . .</text></g>");
        else
            buffer_printf(out, "<circle r=\"%d\"/><text y=\"4\">%lld</text></g>", STOP_RADIUS,
                          (long long)rank);
    }
    html_printf(out, "</svg><figcaption>%s</figcaption></figure>\n",
                count == 1 ? "It waits for itself"
                : count == 2
                    ? "They wait for each other"
                    : phrase_format("Each of %s waits for the next", phrase_plural(count, "rank").text).text);
}

#include "common/protocol.h"

void assignment_encode(const struct assignment *a, struct bytes *out)
{
    put_i32(out, a->self);
    put_i32(out, a->member_count);
    put_bytes(out, a->members, (size_t)a->member_count * sizeof *a->members);
    layout_encode(&a->layout, out);
    put_bytes(out, a->holder, (size_t)a->layout.tasks * sizeof *a->holder);
    put_i32(out, a->own_core);
    put_i64(out, a->snapshot);
    put_i64(out, a->spared);
    put_i32(out, a->piece_count);
    put_bytes(out, a->giver, (size_t)a->piece_count * sizeof *a->giver);
    put_i64(out, a->file_begin);
    put_i64(out, a->file_end);
    put_i64(out, a->job_size);
    state_encode(&a->state, out);
    columns_encode(&a->shape, 0, 0, out);
    put_i64(out, a->alert_step);
    put_i64(out, a->goal_step);
    put_i32(out, a->goal_stage);
    put_i32(out, a->trail);
}

bool assignment_decode(struct assignment *a, struct reader *in)
{
    a->self = get_i32(in);
    a->member_count = get_i32(in);
    if (a->member_count < 1 || a->member_count > MAX_MEMBERS)
        return false;
    get_bytes(in, a->members, (size_t)a->member_count * sizeof *a->members);
    layout_decode(&a->layout, in);
    if (in->failed)
        return false;
    get_bytes(in, a->holder, (size_t)a->layout.tasks * sizeof *a->holder);
    a->own_core = get_i32(in);
    a->snapshot = get_i64(in);
    a->spared = get_i64(in);
    a->piece_count = get_i32(in);
    if (a->piece_count < 0 || a->piece_count > MAX_TASKS)
        return false;
    get_bytes(in, a->giver, (size_t)a->piece_count * sizeof *a->giver);
    a->file_begin = get_i64(in);
    a->file_end = get_i64(in);
    a->job_size = get_i64(in);
    columns_free(&a->shape);
    if (!state_decode(&a->state, in) || !columns_decode(&a->shape, in))
        return false;
    a->alert_step = get_i64(in);
    a->goal_step = get_i64(in);
    a->goal_stage = get_i32(in);
    a->trail = get_i32(in);
    return !in->failed;
}

void report_encode(const struct report *report, struct bytes *out)
{
    put_i32(out, report->kind);
    put_i64(out, report->step);
    put_i32(out, report->stage);
    put_f64(out, report->time);
    box_encode(&report->box, out);
    put_bytes(out, report->payload, report->payload_size);
}

struct report report_decode(struct reader *in)
{
    struct report report = {.kind = (enum report_kind)get_i32(in)};
    report.step = get_i64(in);
    report.stage = get_i32(in);
    report.time = get_f64(in);
    box_decode(&report.box, in);
    report.payload_size = in->left;
    report.payload = get_span(in, in->left);
    return report;
}

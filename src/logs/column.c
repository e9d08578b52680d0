#include "logs/column.h"

#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "model/snapshot.h"

#define MIB 1048576.0
#define MAX_WORDS 12
#define WORD_SIZE 40

struct meaning {
    const char *keys; /* names in lower case, with only their letters and digits */
    enum column_role role;
    enum metric metric;
    double scale;
};

#define VALUE(metric, scale) COLUMN_VALUE, METRIC_GPU_##metric, scale
#define FLAG(metric) COLUMN_FLAG, METRIC_GPU_THROTTLE_##metric, 100
#define ROLE(role) COLUMN_##role, METRIC_NONE, 0

/* In each table, the better of two columns comes first. */
/* clang-format off */
static const struct meaning dmon_names[] = {
    { "sm", VALUE(UTIL, 1) },
    { "mem", VALUE(MEM_ACTIVITY, 1) },
    { "pwr", VALUE(POWER, 1) },
    { "gtemp", VALUE(TEMPERATURE, 1) },
    { "mtemp", VALUE(MEM_TEMPERATURE, 1) },
    { "enc", VALUE(ENCODER_UTIL, 1) },
    { "dec", VALUE(DECODER_UTIL, 1) },
    { "mclk", VALUE(MEM_CLOCK, 1) },
    { "pclk", VALUE(SM_CLOCK, 1) },
    { "fb", VALUE(MEM_USED, MIB) },
    { "pviol", VALUE(THROTTLE_POWER, 1) },
    { "tviol", FLAG(THERMAL) },
    { "sbecc", VALUE(ECC_CORRECTED, 1) },
    { "dbecc", VALUE(ECC_UNCORRECTED, 1) },
    { "pci", VALUE(PCIE_REPLAYS, 1) },
    { "rxpci pcirx", VALUE(PCIE_RX, MIB) },
    { "txpci pcitx", VALUE(PCIE_TX, MIB) },
    { "nvlrx", VALUE(NVLINK_RX, MIB) },
    { "nvltx", VALUE(NVLINK_TX, MIB) },
    { "gract", VALUE(ENGINE_ACTIVE, 1) },
    { "smutil", VALUE(SM_ACTIVE, 1) },
    { "smocc", VALUE(SM_OCCUPANCY, 1) },
    { "mmaact", VALUE(TENSOR_ACTIVE, 1) },
    { "dram", VALUE(DRAM_ACTIVE, 1) },
    { "fp64", VALUE(FP64_ACTIVE, 1) },
    { "fp32", VALUE(FP32_ACTIVE, 1) },
    { "fp16", VALUE(FP16_ACTIVE, 1) },
    { 0 },
};

/* dcgmi's short names, and the fields' own after DCGM_FI_DEV_ or DCGM_FI_PROF_. */
static const struct meaning dcgm_names[] = {
    { "entity entityid", ROLE(ENTITY) },
    { "dvnam", ROLE(MODEL) },
    { "pcbid", ROLE(BUS) },
    { "gputl gpuutil", VALUE(UTIL, 1) },
    { "mcutl memcopyutil", VALUE(MEM_ACTIVITY, 1) },
    { "fbusd fbused", VALUE(MEM_USED, MIB) },
    { "fbttl fbtotal", VALUE(MEM_TOTAL, MIB) },
    { "fbfre fbfree", VALUE(MEM_FREE, MIB) },
    { "tmptr", VALUE(TEMPERATURE, 1) },
    { "mmtmp", VALUE(MEM_TEMPERATURE, 1) },
    { "power powerusage", VALUE(POWER, 1) },
    { "powinst powerusageinstant", VALUE(POWER, 1) },
    { "eplmt enforcedpowerlimit", VALUE(POWER_LIMIT, 1) },
    { "pmlmt powermgmtlimit", VALUE(POWER_LIMIT, 1) },
    { "totec totalenergyconsumption", VALUE(ENERGY, 1e-3) },
    { "fansp", VALUE(FAN, 1) },
    { "smclk", VALUE(SM_CLOCK, 1) },
    { "smmax maxsmclock", VALUE(SM_CLOCK_MAX, 1) },
    { "mmclk", VALUE(MEM_CLOCK, 1) },
    { "dvcctr clockthrottlereasons clockseventreasons", ROLE(REASONS) },
    { "ecutl", VALUE(ENCODER_UTIL, 1) },
    { "dcutl", VALUE(DECODER_UTIL, 1) },
    { "esvtl eccsbevoltotal", VALUE(ECC_CORRECTED, 1) },
    { "edvtl eccdbevoltotal", VALUE(ECC_UNCORRECTED, 1) },
    { "rpctr pciereplaycounter", VALUE(PCIE_REPLAYS, 1) },
    { "gract grengineactive", VALUE(ENGINE_ACTIVE, 100) },
    { "smact smactive", VALUE(SM_ACTIVE, 100) },
    { "smocc smoccupancy", VALUE(SM_OCCUPANCY, 100) },
    { "tenso pipetensoractive", VALUE(TENSOR_ACTIVE, 100) },
    { "drama dramactive", VALUE(DRAM_ACTIVE, 100) },
    { "fp64a pipefp64active", VALUE(FP64_ACTIVE, 100) },
    { "fp32a pipefp32active", VALUE(FP32_ACTIVE, 100) },
    { "fp16a pipefp16active", VALUE(FP16_ACTIVE, 100) },
    { "pcitx pcietxbytes", VALUE(PCIE_TX, 1) },
    { "pcirx pcierxbytes", VALUE(PCIE_RX, 1) },
    { "nvltx nvlinktxbytes", VALUE(NVLINK_TX, 1) },
    { "nvlrx nvlinkrxbytes", VALUE(NVLINK_RX, 1) },
    { "txtpt pcietxthroughput", VALUE(PCIE_TX, 1024) },
    { "rxtpt pcierxthroughput", VALUE(PCIE_RX, 1024) },
    { 0 },
};

/* After clocks_event_reasons. or clocks_throttle_reasons. */
static const struct meaning reason_names[] = {
    { "active", ROLE(REASONS) },
    { "swpowercap", FLAG(POWER) },
    { "swthermalslowdown hwthermalslowdown", FLAG(THERMAL) },
    { "hwslowdown", FLAG(HARDWARE) },
    { "hwpowerbrakeslowdown", FLAG(BRAKE) },
    { "applicationsclockssetting syncboost", FLAG(SETTING) },
    { 0 },
};

/* nvidia-smi's --query-gpu. */
static const struct meaning query_names[] = {
    { "utilizationgpu", VALUE(UTIL, 0) },
    { "utilizationmemory", VALUE(MEM_ACTIVITY, 1) },
    { "utilizationencoder", VALUE(ENCODER_UTIL, 1) },
    { "utilizationdecoder", VALUE(DECODER_UTIL, 1) },
    { "memoryused", VALUE(MEM_USED, MIB) },
    { "memorytotal", VALUE(MEM_TOTAL, MIB) },
    { "memoryfree", VALUE(MEM_FREE, MIB) },
    { "temperaturegpu", VALUE(TEMPERATURE, 1) },
    { "temperaturememory", VALUE(MEM_TEMPERATURE, 1) },
    { "powerdraw", VALUE(POWER, 1) },
    { "powerdrawaverage", VALUE(POWER, 1) },
    { "powerdrawinstant", VALUE(POWER, 1) },
    { "enforcedpowerlimit powercurrentlimit", VALUE(POWER_LIMIT, 1) },
    { "powerlimit powerrequestedlimit", VALUE(POWER_LIMIT, 1) },
    { "fanspeed", VALUE(FAN, 1) },
    { "clockscurrentsm clockssm", VALUE(SM_CLOCK, 1) },
    { "clockscurrentgraphics clocksgr", VALUE(SM_CLOCK, 1) },
    { "clocksmaxsm", VALUE(SM_CLOCK_MAX, 1) },
    { "clocksmaxgraphics clocksmaxgr", VALUE(SM_CLOCK_MAX, 1) },
    { "clockscurrentmemory clocksmem", VALUE(MEM_CLOCK, 1) },
    { "eccerrorscorrectedvolatiletotal", VALUE(ECC_CORRECTED, 1) },
    { "eccerrorsuncorrectedvolatiletotal", VALUE(ECC_UNCORRECTED, 1) },
    { "remappedrowscorrectable", VALUE(REMAPPED_CORRECTED, 1) },
    { "remappedrowsuncorrectable", VALUE(REMAPPED_UNCORRECTED, 1) },
    { "remappedrowspending", COLUMN_FLAG, METRIC_GPU_REMAP_PENDING, 1 },
    { "remappedrowsfailure", COLUMN_FLAG, METRIC_GPU_REMAP_FAILED, 1 },
    { 0 },
};

/* What people call them. Each may have the word "gpu" anywhere in it too. */
static const struct meaning common_names[] = {
    { "timestamp datetime isotime timestampiso timeiso", ROLE(TIME) },
    { "time ts unixtime unix unixts unixtimestamp epochtime timeepoch timestampunix timestampepoch "
      "tsunix tsepoch tsiso walltime sampletime currenttime", ROLE(TIME) },
    { "elapsed elapsedtime timeelapsed relativetime reltime runtime uptime t seconds sec secs "
      "second", ROLE(TIME) },
    { "date day", ROLE(DATE) },
    { "hostname host node nodename machine server", ROLE(HOST) },
    { "gpu gpuid gpuindex gpuidx gpunum gpunumber gpuno", ROLE(INDEX) },
    { "index idx deviceid deviceindex device card id", ROLE(INDEX) },
    { "uuid", ROLE(UUID) },
    { "pcibusid busid", ROLE(BUS) },
    { "pcibus bus", ROLE(BUS) },
    { "gpuname gpumodel productname devicename name", ROLE(MODEL) },
    { "gpuutil gpuutilization gpuutilisation gpuusage gpuload gpuuse gpubusy gpugpu gpuutils "
      "volatilegpuutil gpuutilizationrate", VALUE(UTIL, 0) },
    { "util utilization utilisation utilizationrate smutil smutilization computeutil "
      "computeutilization coreutil gfxactivity", VALUE(UTIL, 0) },
    { "memused memoryused usedmem usedmemory vramused memusage memoryusage vramusage gpumem "
      "gpumemory vram", VALUE(MEM_USED, 0) },
    { "memtotal memorytotal totalmem totalmemory vramtotal", VALUE(MEM_TOTAL, 0) },
    { "memfree memoryfree freemem freememory vramfree", VALUE(MEM_FREE, 0) },
    { "temp temperature", VALUE(TEMPERATURE, 1) },
    { "memtemp memorytemp memorytemperature", VALUE(MEM_TEMPERATURE, 1) },
    { "power powerusage powerconsumption pwr watts", VALUE(POWER, 1) },
    { "powercap", VALUE(POWER_LIMIT, 1) },
    { "fan", VALUE(FAN, 1) },
    { "smclock clocksm graphicsclock coreclock gpuclock", VALUE(SM_CLOCK, 1) },
    { "memclock memoryclock clockmem", VALUE(MEM_CLOCK, 1) },
    { "encutil encoderutil encoderutilization", VALUE(ENCODER_UTIL, 1) },
    { "decutil decoderutil decoderutilization", VALUE(DECODER_UTIL, 1) },
    { 0 },
};
/* clang-format on */

/* A name, taken apart. */
struct words {
    char of[MAX_WORDS][WORD_SIZE];
    int count;
    const struct unit *unit;
};

/* Words are percent signs, and runs of digits or of letters, as in gpuLoad; all in lower case. */
static bool split_name(const char *name, struct words *words)
{
    *words = (struct words){ 0 };
    for (const char *at = name; *at;) {
        size_t length = 0;

        if (!is_letter(*at) && !is_digit(*at) && *at != '%') {
            at++;
            continue;
        }
        if (words->count == MAX_WORDS)
            return false;
        do {
            words->of[words->count][length++] = (char)(*at++ | ' ');
        } while (length < WORD_SIZE - 1 &&
                 (is_digit(at[-1]) ? is_digit(*at)
                                   : is_letter(at[-1]) && is_letter(*at) &&
                                         !(at[-1] >= 'a' && *at < 'a' && at[1] >= 'a')));
        words->count++;
    }
    return words->count;
}

static void drop_word(struct words *words, int at)
{
    memmove(words->of[at], words->of[at + 1], (size_t)(--words->count - at) * WORD_SIZE);
}

static void drop_words(struct words *words, const char *list)
{
    for (int i = words->count; i-- > 0;) {
        if (words->count > 1 && text_list_has(list, words->of[i]))
            drop_word(words, i);
    }
}

static bool find(const struct meaning *table, const char *key, int rank, struct column *column)
{
    for (const struct meaning *meaning = table; meaning->keys; meaning++) {
        if (text_list_has(meaning->keys, key)) {
            column->role = meaning->role;
            column->metric = meaning->metric;
            column->scale = meaning->scale;
            column->rank = rank + (int)(meaning - table);
            return true;
        }
    }
    return false;
}

static bool look_up(const struct words *words, enum dialect dialect, bool is_dotted,
                    struct column *column)
{
    char text[MAX_WORDS * WORD_SIZE] = "", *end = text;
    const char *key = text;

    for (int i = 0; i < words->count; i++)
        end = stpcpy(end, words->of[i]);
    if (text_skip(&key, "clockseventreasons") || text_skip(&key, "clocksthrottlereasons"))
        return find(reason_names, key, 0, column);
    if (text_skip(&key, "dcgmfidev") || text_skip(&key, "dcgmfiprof"))
        dialect = DIALECT_DCGMI;
    if ((dialect == DIALECT_DMON && find(dmon_names, key, 0, column)) ||
        (dialect == DIALECT_DCGMI && find(dcgm_names, key, 0, column)))
        return true;
    /* nvidia-smi's memory.used is in MiB, but somebody's memory_used may be in anything. */
    if (!is_dotted && find(common_names, key, 200, column))
        return true;
    return find(query_names, key, 100, column) || find(common_names, key, 200, column);
}

/* Takes the number out of gpu0_util, "GPU 0 load" or util_0. */
static int take_gpu_number(struct words *words)
{
    for (int i = 1; i < words->count; i++) {
        int64_t number;

        if (number_parse(words->of[i], 0, NODE_MAX_GPUS - 1, &number) &&
            (i == words->count - 1 || text_equal(words->of[i - 1], "gpu"))) {
            drop_word(words, i);
            return (int)number;
        }
    }
    return -1;
}

static void take_unit(struct words *words)
{
    for (int i = words->count; i-- > 0 && words->count > 1 && !words->unit;) {
        if (i == words->count - 1 || *words->of[i] == '%')
            words->unit = unit_named(words->of[i]);
        if (words->unit)
            drop_word(words, i);
    }
}

/* Tries the name as it is, and then with ever less of it. */
static bool interpret(struct words *words, enum dialect dialect, bool is_dotted,
                      struct column *column)
{
    if (look_up(words, dialect, is_dotted, column))
        return true;
    /* A tool that tidies names makes MiB into "Mi B", and MHz into "M Hz". */
    if (words->count > 2 && text_list_has("b hz", words->of[words->count - 1]) &&
        text_list_has("ki mi gi m", words->of[words->count - 2])) {
        char *prefix = words->of[words->count - 2];

        words->count--;
        memcpy(prefix + strlen(prefix), words->of[words->count], sizeof("hz"));
    }
    take_unit(words);
    drop_words(words, "system nvidia nvml utc local avg mean");
    if (look_up(words, dialect, is_dotted, column))
        return true;
    column->gpu = take_gpu_number(words);
    if (look_up(words, dialect, is_dotted, column))
        return true;
    drop_words(words, "gpu");
    return look_up(words, dialect, is_dotted, column);
}

static void apply_unit(struct column *column, const struct unit *unit)
{
    const bool is_time = column->role == COLUMN_TIME;

    if (column->role == COLUMN_INDEX && text_equal(unit->base, "%")) {
        column->role = COLUMN_VALUE;
        column->metric = METRIC_GPU_UTIL;
        column->rank += 100;
    }
    if (!is_time && column->role != COLUMN_VALUE)
        return;
    if (text_equal(unit->base, is_time ? "ms" : metric_info(column->metric)->unit))
        column->scale = unit->scale;
    else
        column->role = COLUMN_IGNORED;
}

struct column column_named(const char *name, enum dialect dialect)
{
    const struct column ignored = { .gpu = -1 };
    struct column column = ignored;
    struct words words;

    if (!split_name(name, &words) || !interpret(&words, dialect, strchr(name, '.'), &column))
        return ignored;
    /* "GPU (%)" is utilisation, but "device (%)" could be anything. */
    if (column.role == COLUMN_INDEX && words.unit && !strcasestr(name, "gpu"))
        return ignored;
    if (words.unit)
        apply_unit(&column, words.unit);
    if ((column.role == COLUMN_TIME || column.role == COLUMN_DATE) && !column.scale)
        column.scale = 1000;
    if (column.gpu >= 0 && column.role < COLUMN_UUID)
        return ignored;
    return column.role ? column : ignored;
}

enum dialect column_dialect(const struct cells *names)
{
    enum dialect dialect = DIALECT_CSV;

    vec_each (name, names) {
        static const char *const dcgmi[] = { "entity", "entityid", "gputl", "smact",
                                             "tenso",  "drama",    "mcutl", "fbusd" };

        for (size_t i = 0; i < COUNT_OF(dcgmi); i++) {
            if (strcasecmp(*name, dcgmi[i]) == 0)
                return DIALECT_DCGMI;
        }
        if (text_equal(*name, "GRACT"))
            return DIALECT_DCGMI;
        if (**name && text_list_has("sm gtemp mclk pviol rxpci gract", *name))
            dialect = DIALECT_DMON;
    }
    return dialect;
}

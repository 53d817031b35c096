/*
 * The plugin for clang. It runs before all optimisation, on the functions that
 * -finstrument-functions has marked, and puts its own calls in the place of that option's.
 */
#include "target-agent/plugins/clang_loops.h"
#include "target-agent/plugins/request.h"
#include "target-agent/plugins/site.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace
{

constexpr char JUMP_BESIDE_CATCH[] =
    "profd does not trace the loops of a function with both a catch and a jump into a loop";

cl::opt<std::string> request_text("profd-trace", cl::desc("What profd traces"));

/* Some versions have made the calls by now; the others have only marked the function. */
bool remove_stock_hooks(Function &function)
{
    bool instrumented = function.hasFnAttribute("instrument-function-entry");
    function.removeFnAttr("instrument-function-entry");
    function.removeFnAttr("instrument-function-exit");
    std::vector<CallInst *> calls;
    for (BasicBlock &block : function)
        for (Instruction &instruction : block)
            if (auto *call = dyn_cast<CallInst>(&instruction))
                if (call->arg_size() == 2 &&
                    call->getArgOperand(0)->stripPointerCasts() == &function &&
                    call->getCalledOperand()->getName().find("__cyg_profile_func_") == 0)
                    calls.push_back(call);
    for (CallInst *call : calls) {
        Value *return_address = call->getArgOperand(1);
        call->eraseFromParent();
        RecursivelyDeleteTriviallyDeadInstructions(return_address);
    }
    return instrumented || !calls.empty();
}

/* The instruction before which control leaves the function, if it does so from this block. */
Instruction *way_out(BasicBlock &block)
{
    Instruction *last = block.getTerminator();
    if (CallInst *tail_call = block.getTerminatingMustTailCall())
        return tail_call;
    return isa<ReturnInst>(last) || isa<ResumeInst>(last) ? last : nullptr;
}

/* clang keeps the branch of `while (0)`, and sends cases that cannot occur to a dead end. */
bool can_take(const Instruction &last, unsigned successor)
{
    const auto *branch = dyn_cast<BranchInst>(&last);
    if (branch && branch->isConditional())
        if (const auto *condition = dyn_cast<ConstantInt>(branch->getCondition()))
            return condition->isZero() == (successor == 1);
    return !isa<UnreachableInst>(last.getSuccessor(successor)->front());
}

std::vector<const void *> scopes_of(const Instruction &instruction)
{
    std::vector<const void *> scopes;
    const DILocation *location = instruction.getDebugLoc().get();
    for (const DIScope *scope = location ? location->getScope() : nullptr;
         isa_and_nonnull<DILocalScope>(scope); scope = scope->getScope())
        scopes.insert(scopes.begin(), scope);
    return scopes;
}

profd::Block describe(const BasicBlock &block)
{
    profd::Block described = {
        block.getName().str(), block.isLandingPad(), {}, {}, scopes_of(block.back()).size()};
    for (auto at = block.begin(); at != block.end() && described.scopes.empty(); ++at)
        described.scopes = scopes_of(*at);
    return described;
}

class Tracer
{
  public:
    explicit Tracer(Function &traced)
        : function(traced), module(*traced.getParent()), builder(traced.getContext()),
          symbol(GlobalValue::dropLLVMManglingEscape(traced.getName()).str())
    {
    }

    void trace(const profd::Request &request)
    {
        const DISubprogram *source = function.getSubprogram();
        profd::Place place = {file_of(source), source ? source->getLine() : 0, 0};
        if (!request.selects(symbol, place.file))
            return;
        if (request.loops)
            trace_loops(request.iterations);
        if (request.functions)
            trace_calls(place);
    }

  private:
    Function &function;
    Module &module;
    IRBuilder<> builder;
    std::string symbol;
    std::vector<BasicBlock *> blocks; /* as clang emitted them */
    std::vector<Constant *> sites;    /* of the loops */

    std::string file_of(const DIScope *scope) const
    {
        if (!scope)
            return profd::absolute_path(module.getSourceFileName());
        std::string name = scope->getFilename().str(), folder = scope->getDirectory().str();
        return profd::absolute_path(name[0] == '/' || folder.empty() ? name : folder + "/" + name);
    }

    Constant *word_of(Constant *pointer)
    {
        return ConstantExpr::getPtrToInt(pointer, builder.getInt32Ty());
    }

    Constant *define(const profd::Variable &variable, Constant *value, unsigned alignment,
                     bool shared)
    {
        if (GlobalVariable *known = module.getNamedGlobal(variable.symbol))
            return known;
        auto linkage = shared ? GlobalValue::LinkOnceODRLinkage : GlobalValue::InternalLinkage;
        auto *global =
            new GlobalVariable(module, value->getType(), true, linkage, value, variable.symbol);
        global->setSection(variable.section);
        global->setAlignment(Align(alignment));
        global->setDSOLocal(true);
        if (shared)
            global->setComdat(module.getOrInsertComdat(variable.symbol));
        return global;
    }

    Constant *define_string(const std::string &text)
    {
        Constant *value = ConstantDataArray::getString(module.getContext(), text);
        return define(profd::string_variable(text), value, 1, true);
    }

    Constant *define_site(const profd::Site &site)
    {
        Constant *name = site.name.empty() ? &function : define_string(site.name);
        std::vector<Constant *> words;
        for (uint32_t first : site.first_words)
            words.insert(words.end(), {builder.getInt32(first), builder.getInt32(site.place.line),
                                       word_of(name), word_of(define_string(site.place.file))});
        Constant *value =
            ConstantArray::get(ArrayType::get(builder.getInt32Ty(), words.size()), words);
        bool shared = name != &function || !function.hasLocalLinkage();
        return define(site.variable, value, sizeof(profd_site), shared);
    }

    void call(Instruction *before, const char *hook, ArrayRef<Value *> arguments)
    {
        std::vector<Type *> types(arguments.size(), arguments[0]->getType());
        FunctionType *type = FunctionType::get(builder.getVoidTy(), types, false);
        builder.SetInsertPoint(before);
        DISubprogram *source = function.getSubprogram();
        if (source && !before->getDebugLoc())
            builder.SetCurrentDebugLocation(
                DILocation::get(module.getContext(), source->getScopeLine(), 0, source));
        builder.CreateCall(module.getOrInsertFunction(hook, type), arguments)->setDoesNotThrow();
    }

    void trace_calls(const profd::Place &place)
    {
#if LLVM_VERSION_MAJOR >= 15
        Type *pointer = builder.getPtrTy();
#else
        Type *pointer = builder.getInt8PtrTy();
#endif
        Constant *site = define_site(profd::function_site(symbol, place));
        Value *arguments[] = {ConstantExpr::getPointerCast(&function, pointer),
                              ConstantExpr::getPointerCast(site, pointer)};
        call(&*function.getEntryBlock().getFirstInsertionPt(), profd::ENTER_HOOK, arguments);
        for (BasicBlock &block : function)
            if (Instruction *exit = way_out(block))
                call(exit, profd::EXIT_HOOK, arguments);
    }

    profd::Place place_of(const BasicBlock *header) const
    {
        const DILocation *start = nullptr;
        for (const BasicBlock *before : predecessors(header))
            if (const MDNode *loop = before->getTerminator()->getMetadata(LLVMContext::MD_loop))
                for (const MDOperand &operand : loop->operands())
                    start = start ? start : dyn_cast_or_null<DILocation>(operand.get());
        /* Where the way back leads through a clean-up, the jump into the loop is its nearest mark.
         */
        if (!start)
            start = header->getPrevNode()->getTerminator()->getDebugLoc().get();
        if (!start)
            return {file_of(function.getSubprogram()), 0, 0};
        return {file_of(start->getScope()), start->getLine(), start->getColumn()};
    }

    void emit(Instruction *before, size_t loop, unsigned action)
    {
        Constant *offset = builder.getInt32(profd::loop_word_offset(action));
        call(before, profd::SITE_HOOK, {ConstantExpr::getAdd(word_of(sites[loop]), offset)});
    }

    void cross(Instruction *before, const profd::Nest &from, const profd::Nest &to)
    {
        size_t shared = profd::shared_depth(from, to);
        for (size_t depth = from.size(); depth-- > shared;)
            emit(before, from[depth], PROFD_ACTION_LOOP_END);
        for (size_t depth = shared; depth < to.size(); depth++)
            emit(before, to[depth], PROFD_ACTION_LOOP_BEGIN);
    }

    /* Every way from one nest to another tells the difference, so the events always balance. */
    void trace_ways_from(size_t block, const std::vector<size_t> &successors,
                         const std::vector<profd::Nest> &nests)
    {
        BasicBlock *from = blocks[block];
        if (Instruction *exit = way_out(*from))
            cross(exit, nests[block], {});
        auto *invoke = dyn_cast<InvokeInst>(from->getTerminator());
        SmallPtrSet<BasicBlock *, 4> done;
        for (size_t next : successors) {
            if (nests[next] == nests[block] || !done.insert(blocks[next]).second)
                continue;
            /* Splitting the way to a landing pad gives its other users a new pad too. */
            bool unwinding = invoke && blocks[next] != invoke->getNormalDest();
            BasicBlock *to = unwinding ? invoke->getUnwindDest() : blocks[next];
            BasicBlock *between =
                from->getSingleSuccessor() ? from : SplitBlockPredecessors(to, {from}, ".profd");
            cross(between->getTerminator(), nests[block], nests[next]);
        }
    }

    std::vector<profd::Block> describe_blocks()
    {
        DenseMap<const BasicBlock *, size_t> positions;
        for (BasicBlock &block : function) {
            positions[&block] = blocks.size();
            blocks.push_back(&block);
        }
        std::vector<profd::Block> described;
        for (const BasicBlock *block : blocks) {
            described.push_back(describe(*block));
            const Instruction *last = block->getTerminator();
            for (unsigned i = 0; i < last->getNumSuccessors(); i++)
                if (can_take(*last, i))
                    described.back().successors.push_back(positions[last->getSuccessor(i)]);
        }
        return described;
    }

    bool has_unknown_jumps() const
    {
        return any_of(function, [](const BasicBlock &block) {
            return isa<IndirectBrInst>(block.getTerminator()) ||
                   isa<CallBrInst>(block.getTerminator());
        });
    }

    void trace_loops(bool iterations)
    {
        std::vector<profd::Block> described = describe_blocks();
        profd::Loops found = profd::find_loops(described);
        if (found.loops.empty() || function.isPresplitCoroutine())
            return;
        if (has_unknown_jumps() || !found.certain) {
            profd::Place place = place_of(blocks[found.loops[0].header]);
            errs() << place.file << ":" << place.line
                   << ": note: " << (found.certain ? profd::JUMPS_UNKNOWN : JUMP_BESIDE_CATCH)
                   << "\n";
            return;
        }
        for (const profd::Loop &loop : found.loops) {
            profd::Place place = place_of(blocks[loop.header]);
            sites.push_back(define_site(profd::loop_site(symbol, place, sites.size(), iterations)));
        }
        for (size_t loop = 0; iterations && loop < sites.size(); loop++)
            emit(&*blocks[found.loops[loop].body]->getFirstInsertionPt(), loop,
                 PROFD_ACTION_LOOP_ITERATION);
        for (size_t block = 0; block < blocks.size(); block++)
            trace_ways_from(block, described[block].successors, found.nests);
    }
};

/* An inline function that is always inlined need not exist anywhere, so it has no address. */
bool can_trace(const Function &function)
{
    return !function.hasFnAttribute(Attribute::Naked) &&
           !(function.hasAvailableExternallyLinkage() &&
             function.hasFnAttribute(Attribute::AlwaysInline));
}

std::string trace_module(Module &module)
{
    profd::Request request;
    std::string fault = request.parse(request_text);
    if (!fault.empty())
        return fault;
    if (request.loops && module.getContext().shouldDiscardValueNames())
        return "profd needs -fno-discard-value-names to find loops; remove -fdiscard-value-names";
    for (Function &function : module) {
        if (!remove_stock_hooks(function) || function.isDeclaration() || !can_trace(function))
            continue;
        if (module.getDataLayout().getPointerSizeInBits() != 32)
            return profd::NOT_32_BITS;
        Tracer(function).trace(request);
    }
    return "";
}

struct TracePass : PassInfoMixin<TracePass> {
    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/)
    {
        std::string fault = trace_module(module);
        if (!fault.empty())
            module.getContext().emitError(fault);
        return PreservedAnalyses::none();
    }

    static bool isRequired()
    {
        return true;
    }
};

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    PassPluginLibraryInfo plugin = {};
    plugin.APIVersion = LLVM_PLUGIN_API_VERSION;
    plugin.PluginName = "profd";
    plugin.PluginVersion = LLVM_VERSION_STRING;
    plugin.RegisterPassBuilderCallbacks = [](PassBuilder &passes) {
        passes.registerPipelineStartEPCallback(
            [](ModulePassManager &manager, OptimizationLevel) { manager.addPass(TracePass()); });
    };
    return plugin;
}
